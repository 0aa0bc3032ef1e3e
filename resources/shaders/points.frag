#version 120
varying vec4 disc;  // colour and diameter

// A darker rim keeps a pale point visible on a light ground.
void main() {
    float inside = disc.w / 2.0 - length(gl_PointCoord - 0.5) * (disc.w + 1.0);
    float cover = clamp(inside + 0.5, 0.0, 1.0);
    float shade = mix(0.72, 1.0, clamp(inside - 0.5, 0.0, 1.0));
    gl_FragColor = vec4(disc.rgb * shade * cover, cover);
}
