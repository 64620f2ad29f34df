//! The file that `--price-file` names.

use std::collections::BTreeMap;
use std::path::Path;

use ebbtide_core::model::{Price, PriceList};

use crate::FileError;
use crate::table::{Row, Table};
use crate::yaml::Flaw;

const PRICE_WORDS: [&str; 9] = ["price", "cost", "hour", "rate", "preis", "prix", "precio", "usd", "eur"];
const NAME_WORDS: [&str; 7] = ["type", "group", "name", "instance", "machine", "pool", "shape"];
const OTHER_PERIODS: [&str; 12] =
    ["second", "minute", "day", "daily", "week", "month", "monat", "mois", "mensu", "year", "annu", "jahr"];
const CURRENCIES: [&str; 10] = ["US$", "$", "€", "£", "¥", "₹", "USD", "EUR", "GBP", "CHF"];

/// Reads the prices.
pub fn load(path: &Path) -> Result<PriceList, FileError> {
    Table::load(path, 8, read)
}

/// Where names and prices stand.
struct Columns {
    name: usize,
    price: usize,
    /// A row with more cells has had its price split at a comma.
    width: usize,
    /// Commas separate the cells.
    may_be_split: bool,
}

fn read(Table { rows, separator }: Table) -> Result<PriceList, Flaw> {
    let may_be_split = separator == ',';
    let (columns, rows) = match rows.iter().take_while(|row| !has_a_number(row)).position(is_header) {
        Some(at) => (Columns::under(&rows[at], may_be_split)?, &rows[at + 1..]),
        None => {
            let titles = rows.iter().take_while(|row| row.cells.len() == 1 && row.cell(0).contains([' ', '='])).count();
            let first = rows[titles..].iter().map(|row| row.cells.iter().take_while(|it| it.is_empty()).count()).min();
            let name = first.unwrap_or(0);
            (Columns { name, price: name + 1, width: name + 2, may_be_split }, &rows[titles..])
        }
    };
    let cells = || rows.iter().map(|row| split_currency(row.cell(columns.price)));
    let mark = DecimalMark::of(cells().map(|(number, _)| number), separator);
    let currency = cells().find_map(|(_, currency)| currency);
    let mut prices = BTreeMap::new();
    for row in rows {
        let (name, price) = columns.entry(row, mark, currency).map_err(|problem| row.flaw(problem))?;
        let (earlier, line) = *prices.entry(name).or_insert((price, row.line));
        if earlier != price {
            return Err(row.flaw(format!("{name:?} costs {price} here and {earlier} on line {line}: keep one")));
        }
    }
    if prices.is_empty() {
        return Err(Flaw(None, "the file has no prices: write one row for each, such as m5.large,0.096".into()));
    }
    Ok(prices.into_iter().map(|(name, (price, _))| (name.into(), price)).collect())
}

fn columns_with<'a>(row: &'a Row, words: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    (0..row.cells.len()).filter(|at| words.iter().any(|word| row.cell(*at).to_lowercase().contains(word)))
}

fn has_a_number(row: &Row) -> bool {
    let begins_with_digit = |cell: &String| split_currency(cell).0.starts_with(|it: char| it.is_ascii_digit());
    let is_date = |cell: &&String| cell.matches(['-', '/', '.']).count() > 1;
    row.cells.iter().skip_while(|cell| cell.is_empty()).skip(1).filter(|cell| !is_date(cell)).any(begins_with_digit)
}

fn is_header(row: &Row) -> bool {
    let has_name = |price: usize| columns_with(row, &NAME_WORDS).any(|name| name != price);
    let is_second = |price: usize| price > 0 && price + 1 == row.cells.len() && !row.cell(price - 1).is_empty();
    columns_with(row, &PRICE_WORDS).any(|price| has_name(price) || is_second(price))
}

impl Columns {
    fn under(header: &Row, may_be_split: bool) -> Result<Self, Flaw> {
        let is_hourly = |at: &usize| columns_with(header, &OTHER_PERIODS).all(|other| other != *at);
        let prices = Vec::from_iter(columns_with(header, &PRICE_WORDS).filter(is_hourly));
        let [price] = prices[..] else {
            let problem = if prices.is_empty() { "no column has" } else { "several columns may have" };
            return Err(header.flaw(format!("{problem} the price of one hour: keep one, and call it price")));
        };
        let is_other = |at: &usize| *at != price && !header.cell(*at).is_empty();
        let names = Vec::from_iter(columns_with(header, &NAME_WORDS).filter(is_other));
        if names.len() > 1 {
            return Err(header.flaw("several columns may have the instance type or group: keep one".into()));
        }
        let name = names.into_iter().chain(0..header.cells.len()).find(is_other).unwrap_or(0);
        Ok(Self { name, price, width: header.cells.len(), may_be_split })
    }

    fn entry<'r>(&self, row: &'r Row, mark: DecimalMark, currency: Option<&str>) -> Result<(&'r str, Price), String> {
        let (name, text) = (row.cell(self.name), row.cell(self.price));
        let (number, own_currency) = split_currency(text);
        let is_whole = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
        if row.cells.len() > self.width {
            return Err("the row has too many cells, so its price is ambiguous: write a decimal point, or name the \
                        columns in a header"
                .into());
        } else if self.may_be_split && is_whole(number) && is_whole(row.cell(self.price + 1)) {
            return Err(format!(
                "{text:?} is ambiguous, since the next cell may be its decimals: write a decimal point"
            ));
        } else if name.is_empty() || text.is_empty() {
            return Err("the row lacks a name or a price: write both, or delete it".into());
        } else if own_currency.is_some() && own_currency != currency {
            return Err(format!("{text:?} is in another currency than the prices above it: use one"));
        }
        let amount = mark.read(number).map_err(|problem| format!("{text:?} {problem}"))?;
        let refusal = || match amount > 0.0 {
            true => format!("{text:?} is out of range: write the price of one machine for one hour"),
            false => format!("{text:?} is not above zero: write what {name:?} costs, or delete the row"),
        };
        Ok((name, Price::of_machine(amount).ok_or_else(refusal)?))
    }
}

fn split_currency(cell: &str) -> (&str, Option<&'static str>) {
    let without = |sign: &'static str| Some((cell.strip_prefix(sign).or(cell.strip_suffix(sign))?.trim(), Some(sign)));
    CURRENCIES.into_iter().find_map(without).unwrap_or((cell, None))
}

/// The character that is known to set off decimals in this file. It decides what 1,536 and 1.536 mean.
#[derive(Clone, Copy)]
struct DecimalMark(Option<char>);

impl DecimalMark {
    fn of<'a>(numbers: impl Iterator<Item = &'a str>, separator: char) -> Self {
        let mut shown = numbers.filter(|it| !may_be_thousands(it)).filter_map(|it| it.rmatches(['.', ',']).next());
        let Some(first) = shown.next() else { return Self(Some(if separator == ';' { ',' } else { '.' })) };
        Self(first.chars().next().filter(|_| shown.all(|other| other == first)))
    }

    fn read(self, number: &str) -> Result<f64, &'static str> {
        let own = number.chars().rfind(|it| ['.', ','].contains(it)).unwrap_or('.');
        if may_be_thousands(number) && self.0 != Some(own) {
            return Err("is ambiguous, since its mark may set off thousands: write it like the other prices");
        }
        let (whole, decimals) = number.rsplit_once(own).unwrap_or((number, ""));
        let mut groups = whole.split([if own == '.' { ',' } else { '.' }, ' ', '\u{a0}', '\u{202f}', '\'']);
        let first = groups.next().unwrap_or_default();
        let rest: Option<String> = groups.map(|group| (group.len() == 3).then_some(group)).collect();
        let plain =
            rest.map(
                |rest| if decimals.is_empty() { format!("{first}{rest}") } else { format!("{first}{rest}.{decimals}") },
            );
        let amount = plain.and_then(|plain| plain.replace('\u{2212}', "-").parse::<f64>().ok());
        amount.filter(|amount| amount.is_finite()).ok_or("is not a price: write a number, such as 0.096")
    }
}

fn may_be_thousands(number: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    number.split_once(['.', ',']).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && is_digits(whole)
            && is_digits(rest)
    })
}
