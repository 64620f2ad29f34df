//! `ebbtide doctor`: `gather` reads, `checks` judge what was read, and `report` words the result. Nothing is written.

mod checks;
mod facts;
mod finding;
mod gather;
mod needs;
mod release;
mod report;
mod scaler;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::report::Report;
use crate::flags::Options;
use crate::show::Exit;

pub async fn examine(options: Options, arguments: &[String]) -> Result<Exit> {
    let output = options.look.output;
    let report = Report::of(&gather::facts(options, arguments).await?);
    output.print(&report, |page| report.draw(page))?;
    Ok(report.exit())
}
