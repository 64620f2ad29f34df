//! The price that a group declares for itself.

use ebbtide_core::model::Price;

use super::Warnings;

/// The key of the tag or annotation.
#[cfg(any(feature = "aws", feature = "machines"))]
pub const PRICE_KEY: &str = "ebbtide.dev/hourly-price";
/// The same, where a key may hold no dot.
#[cfg(any(feature = "gce", feature = "oci"))]
pub const PLAIN_PRICE_KEY: &str = "ebbtide-hourly-price";

/// A value that is no price is warned of once, and leaves the group with none.
pub fn declared_price(group: &str, value: Option<&str>, warnings: &Warnings) -> Option<Price> {
    let (value, price) = (value?, value.and_then(Price::parse));
    if price.is_none() {
        let message =
            format!("group {group}: its hourly price {value:?} is ignored: write a number above zero, such as 0.096");
        warnings.once(&message, &message);
    }
    price
}
