#version 450
// Every float function, on operands within its domain, whatever the data.
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Given { vec4 given[]; };
layout(binding = 1) buffer Results { vec4 results[8][72]; };
layout(binding = 2) buffer Packed { uint words[8][8]; };

uint id, count = 0u;
void put(vec4 value) { results[id][count++] = value; }

void main() {
  id = gl_LocalInvocationIndex;
  vec4 a = given[id], b = given[id + 8u], c = given[id + 16u];
  vec4 positive = abs(a) + 0.3, unit = b / (abs(b) + 1.1), angle = unit * 3.0;

  put(a + b); put(a * b - c); put(fma(a, b, c) * 0.1); put(a / positive); put(mod(b, positive)); put(-a);
  put(round(a * 1.3)); put(roundEven(a * 8.0)); put(trunc(a)); put(floor(b)); put(ceil(c)); put(fract(a)); put(sign(a));
  put(min(a, b)); put(max(a, b)); put(clamp(a, -positive, positive)); put(mix(a, b, unit)); put(step(a, b));
  put(smoothstep(a, a + positive, b)); put(radians(a)); put(degrees(a));
  put(sin(angle)); put(cos(angle)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(a)); put(atan(b, positive));
  put(atan(positive, b)); put(sinh(a)); put(cosh(a)); put(tanh(a)); put(asinh(a)); put(acosh(positive + 1.0));
  put(atanh(unit)); put(pow(positive, b)); put(pow(max(a, 0.0), positive)); put(exp(a)); put(exp2(a));
  put(log(positive)); put(log2(positive)); put(sqrt(abs(a))); put(inversesqrt(positive));

  vec4 whole; ivec4 power;
  put(modf(a * 3.0, whole)); put(whole); put(frexp(b, power)); put(vec4(power)); put(ldexp(a, ivec4(-3, 0, 2, 40)));
  vec4 normal = normalize(positive);
  put(normal); put(vec4(length(a), distance(a, b), dot(a, b), 0.0)); put(cross(a.xyz, b.xyz).xyzz);
  put(faceforward(a, b, c)); put(reflect(a, normal)); put(refract(unit, normal, 0.8));
  mat4 square = mat4(a, b, c, unit) + mat4(20.0);
  put(square * a); put(a * square); put((square * transpose(square))[1]); put(outerProduct(a, b.xy)[1]);
  put(mat3x4(a, b, c) * b.xyz); put((a * mat2x4(b, c)).xyxy); put(inverse(square)[2]); put(inverse(mat3(square))[1].xyzz);
  put(vec4(determinant(square), determinant(mat3(square)), determinant(mat2(square)), inverse(mat2(square))[1].x));

  uint bits = id * 0x9e3779b9u & 0x3fff3fffu | 0x20002000u;
  put(unpackUnorm4x8(bits)); put(unpackSnorm4x8(~bits)); put(vec4(unpackUnorm2x16(bits), unpackSnorm2x16(~bits)));
  put(vec4(unpackHalf2x16(bits), float(bits), float(-int(bits))));
  words[id] = uint[8](packUnorm4x8(a), packSnorm4x8(a), packUnorm2x16(a.xy), packSnorm2x16(a.xy), packHalf2x16(a.xy),
                      uint(positive.x * 7.0), uint(int(a.y * 7.0)), uint(a.x < b.x));
}
