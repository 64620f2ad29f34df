//! What Kubernetes adds to CEL for devices: quantities and semantic versions.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use cel::common::types::{CelBool, CelDouble, CelInt, CelString, Kind, Type};
use cel::common::value::{StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError, RuntimeOptions, add_member_overload, add_overload, extensions};

use super::variable::Trace;
use crate::model::Quantity;

static AMOUNT: Type = Type::simple_type(Kind::Opaque, "kubernetes.Quantity");
static VERSION: Type = Type::simple_type(Kind::Opaque, "kubernetes.Semver");

#[derive(Clone, Debug)]
pub(super) struct Amount(pub Quantity);

#[derive(Clone, Debug)]
pub(super) struct Version(pub semver::Version, pub Trace);

pub(super) fn environment() -> Option<&'static Arc<Env>> {
    static ENVIRONMENT: LazyLock<Option<Arc<Env>>> = LazyLock::new(|| {
        let mut env = Env::stdlib().with_optional_support(true);
        env.set_options(RuntimeOptions::default().with_interrupt_check_frequency(super::ROUND));
        use extensions::{bindings, lists, network, sets, strings, two_var_comprehensions};
        let libraries = [bindings, lists, network, sets, strings, two_var_comprehensions, quantities, versions];
        libraries.into_iter().try_for_each(|library| library(&mut env)).ok().map(|()| env.into())
    });
    ENVIRONMENT.as_ref()
}

macro_rules! value {
    ($name:ident: $type:ident, |$ours:ident, $theirs:ident| $equals:expr) => {
        impl StaticVal for $name {}

        impl Val for $name {
            fn get_type(&self) -> &Type {
                &$type
            }

            fn cel_type() -> &'static Type {
                &$type
            }

            fn equals(&self, other: &dyn Val) -> bool {
                let ($ours, $theirs) = (self, other.downcast_ref::<Self>());
                $equals
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn Any> {
                Some(self)
            }
        }
    };
}

value!(Amount: AMOUNT, |ours, theirs| theirs.is_some_and(|theirs| ours.0 == theirs.0));
// In Kubernetes that comparison is an error, which an operator here has no way to return.
value!(Version: VERSION, |ours, theirs| match theirs {
    Some(theirs) => ours.0.cmp_precedence(&theirs.0).is_eq(),
    None => {
        ours.1.note_mixed_types();
        false
    }
});

/// Adds the three comparisons to a type, given how two of its values are ordered.
macro_rules! comparisons {
    ($env:ident, $type:ident, |$a:ident, $b:ident| $order:expr) => {{
        fn compare_to($a: &$type, $b: &$type) -> CelInt {
            ($order as i64).into()
        }
        fn is_greater_than($a: &$type, $b: &$type) -> CelBool {
            $order.is_gt().into()
        }
        fn is_less_than($a: &$type, $b: &$type) -> CelBool {
            $order.is_lt().into()
        }
        add_member_overload!($env, fn compare_to: ($type, $type) -> CelInt)?;
        add_member_overload!($env, fn is_greater_than: ($type, $type) -> CelBool)?;
        add_member_overload!($env, fn is_less_than: ($type, $type) -> CelBool)?;
    }};
}

fn quantities(env: &mut Env) -> Result<(), DeclarationError> {
    fn quantity(text: &CelString) -> Result<Amount, ExecutionError> {
        text.inner().parse().map(Amount).map_err(|error| ExecutionError::function_error("quantity", error))
    }
    fn is_quantity(text: &CelString) -> CelBool {
        quantity(text).is_ok().into()
    }
    fn sign(amount: &Amount) -> CelInt {
        (amount.0.0.signum() as i64).into()
    }
    fn is_integer(amount: &Amount) -> CelBool {
        amount.0.whole().is_some().into()
    }
    fn as_integer(amount: &Amount) -> Result<CelInt, ExecutionError> {
        amount
            .0
            .whole()
            .map(CelInt::from)
            .ok_or_else(|| ExecutionError::function_error("asInteger", "it is no integer"))
    }
    fn as_approximate_float(amount: &Amount) -> CelDouble {
        amount.0.approximate().into()
    }
    fn add(a: &Amount, b: &Amount) -> Amount {
        Amount(Quantity(a.0.0.saturating_add(b.0.0)))
    }
    fn sub(a: &Amount, b: &Amount) -> Amount {
        Amount(Quantity(a.0.0.saturating_sub(b.0.0)))
    }
    fn add_units(a: &Amount, units: &CelInt) -> Amount {
        add(a, &Amount(Quantity::of(*units.inner())))
    }
    fn sub_units(a: &Amount, units: &CelInt) -> Amount {
        sub(a, &Amount(Quantity::of(*units.inner())))
    }
    add_overload!(env, fn quantity: (CelString) -> Result<Amount>)?;
    add_overload!(env, fn is_quantity: (CelString) -> CelBool)?;
    add_overload!(env, fn sign: (Amount) -> CelInt)?;
    add_member_overload!(env, fn is_integer: (Amount) -> CelBool)?;
    add_member_overload!(env, fn as_integer: (Amount) -> Result<CelInt>)?;
    add_member_overload!(env, fn as_approximate_float: (Amount) -> CelDouble)?;
    add_member_overload!(env, fn add: (Amount, Amount) -> Amount)?;
    add_member_overload!(env, fn sub: (Amount, Amount) -> Amount)?;
    add_member_overload!(env, fn add_units: (Amount, CelInt) -> Amount, name = "add")?;
    add_member_overload!(env, fn sub_units: (Amount, CelInt) -> Amount, name = "sub")?;
    comparisons!(env, Amount, |a, b| a.0.cmp(&b.0));
    Ok(())
}

fn versions(env: &mut Env) -> Result<(), DeclarationError> {
    fn strict(text: &CelString) -> Result<Version, ExecutionError> {
        lenient(text, &false.into())
    }
    fn lenient(text: &CelString, normalises: &CelBool) -> Result<Version, ExecutionError> {
        let version = if *normalises.inner() { normalised(text.inner()).parse() } else { text.inner().parse() };
        version.map(|it| Version(it, Trace::default())).map_err(|error| ExecutionError::function_error("semver", error))
    }
    fn is_strict(text: &CelString) -> CelBool {
        strict(text).is_ok().into()
    }
    fn is_lenient(text: &CelString, normalises: &CelBool) -> CelBool {
        lenient(text, normalises).is_ok().into()
    }
    fn major(version: &Version) -> CelInt {
        version.0.major.cast_signed().into()
    }
    fn minor(version: &Version) -> CelInt {
        version.0.minor.cast_signed().into()
    }
    fn patch(version: &Version) -> CelInt {
        version.0.patch.cast_signed().into()
    }
    add_overload!(env, fn strict: (CelString) -> Result<Version>, name = "semver")?;
    add_overload!(env, fn lenient: (CelString, CelBool) -> Result<Version>, name = "semver")?;
    add_overload!(env, fn is_strict: (CelString) -> CelBool, name = "isSemver")?;
    add_overload!(env, fn is_lenient: (CelString, CelBool) -> CelBool, name = "isSemver")?;
    add_member_overload!(env, fn major: (Version) -> CelInt)?;
    add_member_overload!(env, fn minor: (Version) -> CelInt)?;
    add_member_overload!(env, fn patch: (Version) -> CelInt)?;
    comparisons!(env, Version, |a, b| a.0.cmp_precedence(&b.0));
    Ok(())
}

/// Without a leading `v` or leading zeros, and with three parts.
fn normalised(text: &str) -> String {
    let tidy = |part: &str| {
        let rest = part.trim_start_matches('0');
        let needs_zero = rest.len() < part.len() && !rest.starts_with(|c: char| c.is_ascii_digit());
        format!("{}{rest}", if needs_zero { "0" } else { "" })
    };
    let mut parts = Vec::from_iter(text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(tidy));
    if !text.contains(['-', '+']) {
        parts.resize(3, "0".into());
    }
    parts.join(".")
}
