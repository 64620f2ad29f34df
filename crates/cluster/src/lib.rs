//! Watches turned into model values, and conditional writes to the API server.
