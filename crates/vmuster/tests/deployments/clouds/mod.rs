//! The deployment commands on the simulated Cloud Director and Azure.

/// A module of two tests, one for each cloud.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use vmuster_testkit::clouds::Cloud;

            #[test]
            fn vcd() -> anyhow::Result<()> {
                super::$test(Cloud::Vcd)
            }

            #[test]
            fn azure() -> anyhow::Result<()> {
                super::$test(Cloud::Azure)
            }
        }
    )+};
}

mod gateway;
mod homes;
mod life;
mod properties;
mod scene;
