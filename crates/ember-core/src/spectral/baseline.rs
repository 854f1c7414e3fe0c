//! What the fingerprints of clean sessions look like, and how far from them is too far.

use std::array;
use std::fmt;
use std::str::FromStr;

use super::operator::{Fingerprint, TIMES};

type Curve = [f64; TIMES.len()];

/// Its text form, from `Display`, is what `calibrate` stores.
#[derive(Clone, Debug, PartialEq)]
pub struct Baseline {
    pub sessions: usize,
    /// The share of clean sessions that may hold an anomalous call.
    pub false_alarm_rate: f64,
    threshold: f64,
    /// The mean and standard deviation of [`loss`], over the calls that lose any heat.
    mean: Curve,
    spread: Curve,
}

/// Changes whenever fingerprints do, since a baseline fitted to other fingerprints means nothing.
const HEADER: &str = "ember-agent spectral baseline 2";
const OUTDATED_HEADER: &str = "ember-agent spectral baseline 1";
/// Clean sessions vary little. Without this floor every new shape, even a call with only marks, would be an anomaly.
const MIN_SPREAD_PER_TIME: f64 = 0.15;
/// In standard deviations. Nearer than this, a shape is merely one that the sample happened to lack.
const MIN_THRESHOLD: f64 = 3.0;
/// Lifts the threshold clear of rounding, so that the very shape that set it is not an anomaly.
const MARGIN: f64 = 1.001;

impl Baseline {
    /// The fewest sessions that can vouch for a rate.
    pub fn sessions_needed(false_alarm_rate: f64) -> usize {
        ((1.0 / false_alarm_rate).ceil() as usize).saturating_sub(1).max(1)
    }

    /// Fits to the fingerprints of each clean session's calls. `None` with too few sessions.
    ///
    /// The threshold is a conformal quantile of the sessions' worst calls: a new session like these passes it with a
    /// probability of about `false_alarm_rate` at most.
    pub fn fit(sessions: &[Vec<Fingerprint>], false_alarm_rate: f64) -> Option<Self> {
        if sessions.len() < Self::sessions_needed(false_alarm_rate) {
            return None;
        }
        let losses = Vec::from_iter(sessions.iter().flatten().filter(|&&it| it != Fingerprint::HARMLESS).map(loss));
        let average = |term: &dyn Fn(&Curve) -> f64| losses.iter().map(term).sum::<f64>() / losses.len().max(1) as f64;
        let mean: Curve = array::from_fn(|t| average(&|loss| loss[t]));
        let deviation = |t: usize| average(&|loss| (loss[t] - mean[t]).powi(2)).sqrt();
        let spread = array::from_fn(|t| deviation(t).max(MIN_SPREAD_PER_TIME * TIMES[t]));
        let unit = Self { sessions: sessions.len(), false_alarm_rate, threshold: 1.0, mean, spread };

        let worst_of = |calls: &Vec<Fingerprint>| calls.iter().map(|call| unit.score(call)).fold(0.0, f64::max);
        let mut worst: Vec<_> = sessions.iter().map(worst_of).collect();
        worst.sort_by(|a, b| b.total_cmp(a));
        let rank = ((sessions.len() + 1) as f64 * false_alarm_rate) as usize;
        let threshold = worst[rank.clamp(1, worst.len()) - 1].max(MIN_THRESHOLD) * MARGIN;
        Some(Self { threshold, ..unit })
    }

    /// 0 for a call that loses no more heat than the mean, and 1 where its curve touches [`Self::band_edge`].
    pub fn score(&self, fingerprint: &Fingerprint) -> f64 {
        let loss = loss(fingerprint);
        (0..TIMES.len()).map(|t| (loss[t] - self.mean[t]) / self.spread[t]).fold(0.0, f64::max) / self.threshold
    }

    /// The clean band lies between 1 and this curve.
    pub fn band_edge(&self) -> Fingerprint {
        Fingerprint(array::from_fn(|t| (-self.mean[t] - self.threshold * self.spread[t]).exp()))
    }
}

/// Heat falls exponentially, so curves are compared by their logarithms.
fn loss(fingerprint: &Fingerprint) -> Curve {
    fingerprint.0.map(|left| if left < 1.0 { -left.ln() } else { 0.0 })
}

impl Default for Baseline {
    fn default() -> Self {
        include_str!("baseline.txt").parse().expect("the built-in baseline is valid")
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |curve: Curve| curve.map(|value| format!("{value:.6}")).join(" ");
        writeln!(out, "{HEADER}\nsessions {}\nfalse_alarm_rate {}", self.sessions, self.false_alarm_rate)?;
        writeln!(out, "threshold {:.6}\nmean {}\nspread {}", self.threshold, row(self.mean), row(self.spread))
    }
}

impl FromStr for Baseline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('\u{feff}').trim_start().lines().next().map(str::trim_end) {
            Some(HEADER) => {}
            Some(OUTDATED_HEADER) => return Ok(Self::default()),
            _ => return Err(format!("the first line is not `{HEADER}`")),
        }
        let ([sessions], [false_alarm_rate]) = (numbers(text, "sessions")?, numbers(text, "false_alarm_rate")?);
        let ([threshold], mean, spread) =
            (numbers(text, "threshold")?, numbers(text, "mean")?, numbers(text, "spread")?);
        if threshold == 0.0 || spread.contains(&0.0) {
            return Err("`threshold` and `spread` must be above zero".to_owned());
        }
        Ok(Self { sessions: sessions as usize, false_alarm_rate, threshold, mean, spread })
    }
}

fn numbers<const N: usize>(text: &str, key: &str) -> Result<[f64; N], String> {
    let number = |word: &str| word.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    let row = text.lines().find_map(|line| line.strip_prefix(key));
    let values = row.and_then(|row| row.split_whitespace().map(number).collect::<Option<Vec<_>>>());
    values.and_then(|values| values.try_into().ok()).ok_or_else(|| format!("`{key}` needs {N} non-negative number(s)"))
}
