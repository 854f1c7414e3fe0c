#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| ember_fuzz::read_with(input, ember_inspect::shell::read_powershell));
