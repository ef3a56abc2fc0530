#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 2, local_size_y = 2) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; uint value; vec2 place; };
layout(push_constant) uniform Job { Node list; };
layout(binding = 0) buffer Results { vec4 sampled[4], gathered[4], sky[4]; uvec4 others[4]; };
layout(binding = 1) uniform sampler2DArray pictures;
layout(binding = 2) uniform samplerCube cube;
layout(binding = 3) uniform sampler2DShadow depths;
layout(binding = 4, rgba16f) uniform image2D halves[2];
layout(binding = 5, rgba8_snorm) writeonly uniform image2D bytes;
layout(binding = 6, r32ui) uniform uimage2D counts;
void main() {
  uint id = gl_LocalInvocationIndex;
  ivec2 at = ivec2(gl_LocalInvocationID.xy);
  vec2 place = list.next.place * 0.2 + vec2(at) * 0.3;
  sampled[id] = textureLodOffset(pictures, vec3(place, at.x), 0.0, ivec2(1, -1));
  gathered[id] = textureGather(pictures, vec3((vec2(at) + 2.0) / 8.0, 3.0), 2);
  sky[id] = textureLod(cube, vec3(vec2(at) * 0.4 - 0.3, 1.0).zxy * (id == 3u ? -1.0 : 1.0), 0.0);
  float lit = textureLod(depths, vec3((vec2(at) + 0.5) / 8.0, 0.5), 0.0);
  others[id] = uvec4(textureSize(pictures, 0).yz, uint(lit), Node(uvec2(list.next)).next.value);
  imageStore(halves[1], at, imageLoad(halves[0], at + 1) * 0.3);
  imageStore(bytes, at, sampled[id] - 0.3);
  imageAtomicAdd(counts, ivec2(1, 2), id);
  if (id == 0u) list.value += 5u;
}
