#![no_main]

use ember_inspect::{script, shell};

libfuzzer_sys::fuzz_target!(|input: &str| {
    for name in ["a.py", "a.js", "a.rb", "a.pl"] {
        ember_fuzz::read_with(input, |code, context| shell::read_program(name, code, context));
    }
    ember_fuzz::read_with(input, |patch, context| script::read_patch(patch, context.place));
    drop((script::nested_calls(input), script::sql::read(input)));
});
