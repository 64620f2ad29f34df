//! One trait for clouds, and a folder for each.
