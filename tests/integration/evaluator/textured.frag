#version 450
// Inputs, images and outputs of several kinds. It is defined on all data.
layout(location = 0) in vec2 place;
layout(location = 1) flat in int level;
layout(binding = 0) uniform sampler2D colours[2];
layout(binding = 1) uniform usampler2DArray codes;
layout(binding = 2, r32f) uniform readonly image2D heights;
layout(location = 0) out vec4 colour;
layout(location = 1) out uvec4 code;
layout(location = 3) out mediump vec2 coarse;

void main() {
  if (gl_FragCoord.x > 1.0) discard;
  colour = texture(colours[1], place) * place.x + textureGather(colours[0], place, 2) + imageLoad(heights, ivec2(0));
  code = texelFetch(codes, ivec3(0), 0) + uint(level);
  mediump vec2 scaled = place;
  coarse = scaled * scaled + 0.1;
}
