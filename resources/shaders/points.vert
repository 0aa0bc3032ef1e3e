#version 120
attribute vec3 place;  // x, y and diameter, in pixels
attribute vec3 colour;
uniform vec2 size;
varying vec4 disc;

void main() {
    gl_Position = vec4(place.xy / size * 2.0 - 1.0, 0.0, 1.0);
    gl_PointSize = place.z + 1.0;
    disc = vec4(colour, place.z);
}
