#version 450
layout(location = 0) in vec2 surfaceCoordinate;
layout(location = 1) flat in int lampCount;
layout(location = 0) out vec4 litColour;
layout(location = 1) out float glowMask;
layout(constant_id = 3) const float exposureBias = 0.25;
layout(binding = 0) uniform sampler2D albedoTexture;
layout(binding = 1) uniform LampBlock { vec4 lampColours[4]; float falloffPower; } lamps;
layout(binding = 2) buffer TallyBlock { int brightPixels; } tally;

float attenuate(float lampDistance) {
    float attenuation;
    if (lampDistance > 1.0) attenuation = 1.0 / lampDistance; else attenuation = 1.0;
    return pow(attenuation, lamps.falloffPower);
}

void main() {
    vec4 gathered = texture(albedoTexture, surfaceCoordinate);
    float strongest = 0.0;
    for (int lampIndex = 0; lampIndex < lampCount; lampIndex++) {
        float strength = attenuate(length(surfaceCoordinate) + float(lampIndex));
        if (strength < 0.01) break;
        gathered += lamps.lampColours[lampIndex % 4] * strength;
        strongest = max(strongest, strength);
    }
    if (strongest > 0.9) tally.brightPixels = lampCount / 2;
    litColour = gathered + exposureBias;
    glowMask = strongest;
}
