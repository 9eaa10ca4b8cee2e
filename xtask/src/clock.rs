//! What the simulator's timing profiles expect of the crate that holds them.

pub(crate) type Seconds = f64;

#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^52")]
pub(crate) fn float(count: usize) -> f64 {
    count as f64
}
