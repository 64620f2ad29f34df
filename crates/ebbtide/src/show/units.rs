//! Times and amounts, as short as a glance needs.

use std::time::Duration;

use ebbtide_core::model::Moment;
use ebbtide_core::view::{Amount, Reason};

const GIB: f64 = (1u64 << 30) as f64;

/// Its two largest units, such as `3h12m`.
pub fn span(duration: Duration) -> String {
    let seconds = (duration.as_millis() + 500) / 1000;
    let parts = [(seconds / 86_400, 'd'), (seconds / 3600 % 24, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let largest = parts.iter().skip_while(|(count, _)| *count == 0).take(2).filter(|(count, _)| *count > 0);
    let text: String = largest.map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0s".into() } else { text }
}

pub fn age(since: Moment, now: Moment) -> String {
    span(now.0.since(since.0))
}

fn time(moment: Moment) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(moment.0.0).unwrap_or_default()
}

pub fn date(moment: Moment) -> String {
    time(moment).strftime("%F %H:%M:%SZ").to_string()
}

pub fn time_of_day(moment: Moment) -> String {
    time(moment).strftime("%H:%M").to_string()
}

/// In UTC, as the logs are. The date is left out if it is today's.
pub fn clock(moment: Moment, now: Moment) -> String {
    let is_today = time(moment).strftime("%F").to_string() == time(now).strftime("%F").to_string();
    time(moment).strftime(if is_today { "%H:%M:%SZ" } else { "%F %H:%M:%SZ" }).to_string()
}

/// The reason's text, and when it ends.
pub fn dated(reason: &Reason, now: Moment) -> String {
    match reason.until {
        Some(until) if reason.code == "waiting" => format!("{} (until {})", reason.text, clock(until, now)),
        Some(until) => format!("{} (until {}, in {})", reason.text, clock(until, now), age(now, until)),
        None => reason.text.clone(),
    }
}

/// Such as `1 node` or `3 nodes`.
pub fn count<N: TryInto<u64> + Copy>(number: N, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `2.5 CPU, 8 GiB`.
pub fn amount(Amount { cpu_millis, memory_bytes }: Amount) -> String {
    let rounded = |value: f64| if value < 10.0 { (value * 100.0).round() / 100.0 } else { value.round() };
    format!("{} CPU, {} GiB", rounded(cpu_millis as f64 / 1000.0), rounded(memory_bytes as f64 / GIB))
}

/// Such as `40% of the CPU and 25% of the memory`.
pub fn shares(part: Amount, whole: Amount) -> String {
    let percent = |part: i64, whole: i64| (part as f64 * 100.0 / whole.max(1) as f64).round();
    let (cpu, memory) = (percent(part.cpu_millis, whole.cpu_millis), percent(part.memory_bytes, whole.memory_bytes));
    format!("{cpu}% of the CPU and {memory}% of the memory")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_keeps_its_two_largest_units() {
        let spans = [0, 59, 60, 3599, 3601, 3660, 90_000].map(|seconds| span(Duration::from_secs(seconds)));
        assert_eq!(spans, ["0s", "59s", "1m", "59m59s", "1h", "1h1m", "1d1h"]);
    }
}
