//! What a shader is given to run on, and what it leaves behind.
