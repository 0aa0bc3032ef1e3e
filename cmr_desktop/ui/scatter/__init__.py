"""A 3D scatter of the unit cube, drawn with OpenGL or, failing that, without."""
