//! The file that `--price-file` names, and the least saving.

use ebbtide_core::model::Price;
use ebbtide_core::settings::{MinSaving, Settings};

use super::{Command, Invocation, parse};

fn settings(flag: String) -> Result<Settings, String> {
    match parse(Command::Run, &["--consolidate".into(), flag]).map_err(|error| error.to_string())? {
        Invocation::Run(options) => Ok(options.settings),
        Invocation::Help => panic!("help was not asked for"),
    }
}

/// As `name=price name=price`.
fn load(content: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("prices.csv");
    std::fs::write(&path, content).unwrap();
    let prices = settings(format!("--price-file={}", path.display()))
        .map_err(|error| error.replace(&format!("--price-file: {}/", folder.path().display()), ""))?
        .prices;
    Ok(Vec::from_iter(prices.iter().map(|(name, price)| format!("{name}={price}"))).join(" "))
}

#[test]
fn a_spreadsheets_file_reads_as_a_clean_one() {
    let saved = [
        "m5.large,0.096\nm5.8xlarge,1.536\n",
        "instance type,hourly price\nm5.large,0.096\nm5.8xlarge,1.536",
        "\u{feff}Prices, March 2027;\r\n;\r\nTyp;Preis\r\n\r\nm5.large;0,096\r\n;\r\nm5.8xlarge;1,536\r\n",
        "sep=;\nm5.large;0,096 €\nm5.8xlarge;1,536 €\n",
        "Our prices\n\nm5.large\t0.096\nm5.8xlarge\t1.536\n",
        "\"m5.large\",\"0,096\"\n\"m5.8xlarge\",\"1,536\"\n",
        "Price per hour,vCPU,Instance type,Price per month\n$0.096,2,m5.large,70\n$1.536,32,m5.8xlarge,1121\n",
        "# on demand\n, m5.large , 9.6E-02 ,,\n,m5.8xlarge,1.5360\n,m5.large,0.096\n",
    ];
    for text in saved {
        assert_eq!(load(text).as_deref(), Ok("m5.8xlarge=1.536 m5.large=0.096"), "{text:?}");
    }
    let utf16 = "\u{feff}a\t1,5\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(load(Vec::from_iter(utf16)).as_deref(), Ok("a=1.50"));
    assert_eq!(load("a;1.234,50\nb;1,536\n").as_deref(), Ok("a=1234.50 b=1.536"));
}

#[test]
fn a_price_that_is_ambiguous_or_not_above_zero_is_refused_with_its_line() {
    let cases = [
        ("a,0.1\n\r\n# note\nb,0\n", r#"prices.csv:4: "0" is not above zero"#),
        ("a;0,1\r\nb;-0,2\r\n", r#"prices.csv:2: "-0,2" is not above zero"#),
        ("a,0.1\nb,\"1,536\"\n", r#"prices.csv:2: "1,536" is ambiguous"#),
        ("a;0,1\nb;1.536\n", r#"prices.csv:2: "1.536" is ambiguous"#),
        ("a;1.536\n", r#"prices.csv:1: "1.536" is ambiguous"#),
        ("type,price\na,0,096\n", "prices.csv:2: the row has too many cells"),
        ("a,0.1\nb,0.2\na,0.3\n", r#"prices.csv:3: "a" costs 0.30 here and 0.10 on line 1"#),
        ("a,$1\nb,2 €\n", "prices.csv:2: \"2 €\" is in another currency"),
        ("a,n/a\nb,1\n", r#"prices.csv:1: "n/a" is not a price"#),
        ("a,NaN\n", r#"prices.csv:1: "NaN" is not a price"#),
        ("a,1e30\n", r#"prices.csv:1: "1e30" is out of range"#),
        ("a,\nb,1\n", "prices.csv:1: the row lacks a name or a price"),
        ("type,spot price,list price\na,1,2\n", "prices.csv:1: several columns may have the price"),
        ("type,monthly cost\na,70\n", "prices.csv:1: no column has the price of one hour"),
        ("type,price per day\na,7\n", "prices.csv:1: no column has the price of one hour"),
        ("name,API name,price\nLarge,m5.large,1\n", "prices.csv:1: several columns may have the instance type"),
        ("type,price,note\na,1,536\n", r#"prices.csv:2: "1" is ambiguous"#),
        ("a,0.1\ngpu,price on request\nb,0.2\n", r#"prices.csv:2: "price on request" is not a price"#),
        ("type,price\n", "prices.csv: the file has no prices"),
    ];
    for (text, expected) in cases {
        let error = load(text).unwrap_err();
        assert!(error.starts_with(expected), "{text:?} gave {error}");
    }
}

#[test]
fn the_least_saving_is_a_percentage_or_an_amount_and_never_a_guess() {
    let least = |text| settings(format!("--consolidate-min-saving={text}")).map(|it| it.moves.min_saving);
    assert_eq!(["25", "0", "2.5%"].map(least), [25.0, 0.0, 2.5].map(|percent| Ok(MinSaving::Percent(percent))));
    assert_eq!(least("0.05/h"), Ok(MinSaving::Hourly(Price::from(0.05))));
    assert!(least("0.05").unwrap_err().ends_with("write 0.05% or 0.05/h"));
    for text in ["101", "-1", "-1/h", "much", "inf/h"] {
        assert!(least(text).unwrap_err().contains("is not a saving"), "{text}");
    }
}
