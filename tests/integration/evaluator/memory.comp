#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Layouts, numbers of every width, shared memory, atomics and calls. It is defined on all data.
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint cell_count = 4u;

struct Record { uint8_t tag; int16_t delta; float16_t weight; uint64_t total; double mean; };
layout(push_constant) uniform Push { uint salt; };
layout(std140, binding = 0) uniform Scene { layout(row_major) mat2x3 rows; mat3x2 columns; float gains[4]; };
layout(binding = 1) buffer Records { Record records[4]; layout(row_major) mat3x2 copies[4]; vec3 picked[4]; };
layout(binding = 2) buffer Counters { uint sum; int least; uint mask; uint passed[]; } counters[2];
shared uint cells[cell_count * 2u];

void exchange(inout uint first, inout uint second) { uint kept = first; first = second; second = kept; }

void main() {
  uint id = gl_LocalInvocationIndex, table[3] = uint[3](salt, id, 9u);
  Record record = records[id];
  record.tag += uint8_t(250u + id);
  record.delta = (record.delta - int16_t(300)) / int16_t(7);
  record.weight = record.weight * float16_t(gains[id]) + float16_t(0.1);
  record.total = (record.total + 1ul) << 40 | uint64_t(bitfieldReverse(id));
  record.mean = record.mean / 3.0 + double(record.delta);
  records[id] = record;
  copies[id] = columns + transpose(rows);
  picked[id] = rows[id & 1u] + vec3(rows[1][id % 3u], columns[id % 3u]);

  exchange(table[id % 3u], table[(id + 1u) % 3u]);
  switch (id) {
    case 0u: table[0] += 5u;
    case 2u: table[0] *= 3u; break;
    default: table[0] = bitfieldInsert(table[1], table[2], 4, 9);
  }
  cells[id * 2u] = table[0];
  barrier();
  counters[1].passed[id] = cells[(id + 1u) % 4u * 2u] + uint(counters[0].passed.length());
  atomicAdd(counters[0].sum, table[0]);
  atomicMin(counters[0].least, -int(id));
  atomicXor(counters[1].mask, 16u << id);
}
