//! End-to-end tests: the real binary against real sockets. One binary, so that it links once.

mod support;
mod transport;
