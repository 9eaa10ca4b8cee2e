//! Simulated clouds for rehearsals and tests.
