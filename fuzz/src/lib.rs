//! What the fuzz targets share. No input is ever run.

use ember_inspect::effect::Reading;
use ember_inspect::path::Place;
use ember_inspect::shell::Context;
use ember_inspect::zone::Places;

/// Reads the input up to its first NUL, and classifies each target. The rest is the text of the session's files.
pub fn read_with(input: &str, read: impl FnOnce(&str, &Context) -> Reading) {
    let (text, file) = input.split_once('\0').map_or((input, None), |(text, file)| (text, Some(file)));
    let place = Place { home: "/h".into(), directory: "/h/w".into() };
    let is_written = |path: &str| path.rsplit_once('/').is_some_and(|(directory, _)| directory == place.directory);
    let written = |path: &str| file.filter(|_| is_written(path)).map(str::to_owned);
    let reading = read(text, &Context { place: &place, written: &written, written_paths: &Vec::new });
    for effect in reading.effects.iter().take(16) {
        Places::default().class(&effect.target, &place.home);
    }
}
