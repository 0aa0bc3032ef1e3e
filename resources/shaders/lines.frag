#version 120
uniform vec4 colour;

void main() {
    gl_FragColor = vec4(colour.rgb * colour.a, colour.a);
}
