#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Given { uint given[16]; float weights[16]; };
layout(binding = 1) buffer Results { uvec4 picked[16], counted[16]; vec4 summed[16]; };
shared uint cells[16];
void main() {
  uint id = gl_LocalInvocationIndex, x = given[id] * 100u + id, lane = gl_SubgroupInvocationID;
  uint above = subgroupShuffleUp(x, 1u);
  picked[id] = uvec4(subgroupShuffleXor(x, 3u), lane > 0u ? above : 0u, subgroupQuadSwapDiagonal(x), subgroupQuadBroadcast(x, 2u));
  cells[id] = x;
  subgroupBarrier();
  uvec4 odd = subgroupBallot((given[id] & 1u) != 0u);
  counted[id] = uvec4(odd.x, subgroupBallotInclusiveBitCount(odd), subgroupInclusiveAdd(x), cells[subgroupBroadcastFirst(id)]);
  float w = weights[id];
  summed[id] = vec4(subgroupAdd(w * 0.1), subgroupExclusiveAdd(w), subgroupMin(w), float(subgroupAny(w > 0.9)));
}
