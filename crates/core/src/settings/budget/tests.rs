use proptest::prelude::*;

use super::*;
use crate::model::Timestamp;

const MINUTE: i64 = 60_000;

fn at(text: &str) -> Timestamp {
    Timestamp(text.parse::<jiff::Timestamp>().unwrap().as_millisecond())
}

fn window(text: &str) -> Window {
    text.parse().unwrap()
}

/// The stretches for which it is open in the three days from `start`, in UTC.
fn stretches(text: &str, start: &str) -> Vec<String> {
    let (window, start) = (window(text), at(&format!("{start}T00:00Z")));
    let minutes = (0..3 * 24 * 60).map(|minute| Timestamp(start.0 + minute * MINUTE));
    let edges = minutes.filter(|now| window.is_open(*now) != window.is_open(Timestamp(now.0 - 1)));
    let shown = edges.map(|edge| jiff::Timestamp::from_millisecond(edge.0).unwrap().strftime("%a %H:%M").to_string());
    shown.collect::<Vec<_>>().chunks(2).map(|pair| pair.join(" to ")).collect()
}

#[test]
fn a_window_follows_its_zone_through_the_year() {
    let sunday = "Sun 02:00-06:00 Europe/Berlin";
    assert_eq!(stretches(sunday, "2027-01-16"), ["Sun 01:00 to Sun 05:00"]);
    assert_eq!(stretches(sunday, "2027-07-17"), ["Sun 00:00 to Sun 04:00"]);
    assert_eq!(stretches("Sun Asia/Kathmandu", "2027-01-16"), ["Sat 18:15 to Sun 18:15"]);
}

#[test]
fn a_window_over_midnight_belongs_to_the_day_on_which_it_opens() {
    assert_eq!(stretches("Sun 22:00-02:00 UTC", "2027-01-16"), ["Sun 22:00 to Mon 02:00"]);
    assert_eq!(stretches("Sat 22:00-00:00 UTC", "2027-01-16"), ["Sat 22:00 to Sun 00:00"]);
    assert_eq!(stretches("Sat 22:00-24:00 UTC", "2027-01-16"), ["Sat 22:00 to Sun 00:00"]);
}

#[test]
fn the_hour_that_spring_skips_is_left_out() {
    // At 01:00 UTC on 28 March, Berlin's clocks go from 02:00 to 03:00.
    assert_eq!(stretches("Sun 02:00-06:00 Europe/Berlin", "2027-03-27"), ["Sun 01:00 to Sun 04:00"]);
    assert_eq!(stretches("Sun 01:00-02:30 Europe/Berlin", "2027-03-27"), ["Sun 00:00 to Sun 01:00"]);
    assert_eq!(stretches("Sun 02:00-03:00 Europe/Berlin", "2027-03-27"), [""; 0]);
    let opens = |text| window(text).next_opening(at("2027-03-22T12:00Z")).unwrap().to_string();
    assert_eq!(opens("Sun 02:30-06:00 Europe/Berlin"), "Sun 2027-03-28 03:00 +02:00 (Europe/Berlin)");
    assert_eq!(opens("Sun 02:00-03:00 Europe/Berlin"), "Sun 2027-04-04 02:00 +02:00 (Europe/Berlin)");
}

#[test]
fn the_hour_that_autumn_repeats_counts_twice() {
    // At 01:00 UTC on 31 October, they go from 03:00 back to 02:00.
    assert_eq!(stretches("Sun 02:00-06:00 Europe/Berlin", "2027-10-30"), ["Sun 00:00 to Sun 05:00"]);
    let twice = ["Sun 00:15 to Sun 00:45", "Sun 01:15 to Sun 01:45"];
    assert_eq!(stretches("Sun 02:15-02:45 Europe/Berlin", "2027-10-30"), twice);
}

#[test]
fn other_spellings_mean_the_same() {
    let plain = window("Fri Sat Sun Mon 02:00-06:00 America/Port-au-Prince");
    for text in [
        "fri-MON 2:00 \u{2013} 6:00 america/port-au-prince",
        " Monday, Friday - Sunday\t02:00-06:00, America/Port-au-Prince ",
    ] {
        assert_eq!(window(text), plain, "{text}");
    }
    assert_eq!(window("Mon-Sun 00:00-24:00 UTC"), window("Tue-Mon UTC"));
    assert_eq!(window("Mon-Sun 01:00-02:00 UTC"), window("01:00-02:00 UTC"));
}

#[test]
fn a_bad_window_comes_with_its_fix() {
    for (text, fix) in [
        ("", "does not end with a time zone"),
        ("Sat", "with spaces between days"),
        ("Sun 02:00-06:00", "does not end with a time zone"),
        ("Sun 02:00-06:00 Berlin", "write Europe/Berlin"),
        ("Sun 02:00-06:00 +01:00", "a name of the IANA database"),
        ("UTC", "neither days nor times"),
        ("So 02:00-06:00 UTC", "\"So\" for a day"),
        ("Sun 02:00 UTC", "has no end"),
        ("Sun 2-6 UTC", "write HH:MM"),
        ("Sun 02:60-06:00 UTC", "write HH:MM"),
        ("Sun 02:00-24:01 UTC", "write HH:MM"),
        ("Sun 24:00-02:00 UTC", "write 00:00"),
        ("Sun 02:00-02:00 UTC", "leave the times out"),
        ("02:00-06:00 Sun UTC", "in that order"),
        ("Sun 02:00-03:00 04:00-05:00 UTC", "one range of times"),
    ] {
        let problem = text.parse::<Window>().unwrap_err().to_string();
        assert!(problem.contains(fix), "{problem}");
    }
}

#[test]
fn a_percentage_is_rounded_up() {
    let of = |percent, nodes| Quota::Percent(percent).of(nodes);
    assert_eq!([of(10, 0), of(10, 1), of(10, 10), of(10, 11), of(0, 50), of(99, 100)], [1, 1, 1, 2, 0, 99]);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_next_opening_is_the_first_open_moment(
        // These skip or repeat 02:00, midnight, and half an hour.
        (zone, change) in prop::sample::select(vec![
            ("Europe/Berlin", "2027-03-28"), ("Europe/Berlin", "2027-10-31"), ("America/Santiago", "2027-04-04"),
            ("America/Santiago", "2027-09-05"), ("Australia/Lord_Howe", "2027-04-04"),
        ]),
        day in "Sat|Sun|", from in -8..16i64, length in 1..12i64, before in 0..2000i64,
    ) {
        let time = |quarter: i64| format!("{}:{:02}", quarter.rem_euclid(96) / 4, quarter.rem_euclid(4) * 15);
        let window = window(&format!("{day} {}-{} {zone}", time(from), time(from + length)));
        let now = Timestamp(at(&format!("{change}T06:00Z")).0 - before * MINUTE);
        let quarters = (now.0 / (15 * MINUTE) + 1..).map(|quarter| Timestamp(quarter * 15 * MINUTE));
        if !window.is_open(now) {
            let first = quarters.take(2000).find(|moment| window.is_open(*moment));
            prop_assert_eq!(window.next_opening(now).map(|opening| opening.at), first);
        }
    }

    #[test]
    fn any_text_is_read_or_quoted_in_the_error(text in "(Sun|UTC|[0-9]{1,3}|[:, -]){0,12}|\\PC{0,12}") {
        if let Err(error) = text.parse::<Window>() {
            let quoted = format!("{text:?}");
            prop_assert!(error.to_string().contains(&quoted));
        }
    }
}
