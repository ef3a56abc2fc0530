//! A pipeline for a module, on a driver.
