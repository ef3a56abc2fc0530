//! What can be given as the input.

mod damage;
mod forms;
mod several;
