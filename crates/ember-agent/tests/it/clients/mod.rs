//! Real clients and official SDKs against a scripted model. `.ci/run` installs them and runs these tests.

/// Makes a test of each scenario with each client.
macro_rules! with_clients {
    (@each $scenario:ident [$($name:ident $setup:ident),*]) => {$(
        #[test]
        #[ignore = "needs the real clients"]
        fn $name() {
            super::$scenario(super::Setup::$setup);
        }
    )*};
    ($clients:tt $($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            with_clients!(@each $scenario $clients);
        }
    )*};
}

mod asking;
mod claude;
mod codex;
mod diversions;
mod opencode;
mod scenarios;
mod sdks;
mod story;
mod tap;
pub mod terminal;
mod via_hook;
