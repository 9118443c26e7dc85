//! The names of plans, steps and contents.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use super::error::{Error, Result};

/// Names a plan. Ids are UUIDv7s, and sort in the order that their plans were stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PlanId(Uuid);

impl PlanId {
    /// The last eight digits, which tell plans apart where the leading time stamp does not.
    pub fn short(&self) -> String {
        format!("{:08x}", self.0.as_u128() as u32)
    }

    /// The id of the child plan that the attempts with this idempotency key start.
    ///
    /// It sorts just before its parent, so the newest plan is always one that somebody asked for.
    pub(crate) fn child(self, idempotency_key: &str) -> Self {
        let millis = ((self.0.as_u128() >> 80) as u64).saturating_sub(1);
        let hash = Sha256::digest(idempotency_key);
        let bits = std::array::from_fn(|index| hash[index]);
        Self(uuid::Builder::from_unix_timestamp_millis(millis, &bits).into_uuid())
    }

    /// This id, with its time stamp moved forward if need be so that it sorts after `other`.
    pub(crate) fn moved_after(self, other: Self) -> Self {
        /// All of a UUIDv7 but its time stamp.
        const REST_BITS: u32 = 80;
        if self > other {
            return self;
        }
        let stamp = (other.0.as_u128() >> REST_BITS) + 1;
        let rest = self.0.as_u128() & ((1 << REST_BITS) - 1);
        Self(Uuid::from_u128((stamp << REST_BITS) | rest))
    }
}

impl From<Uuid> for PlanId {
    fn from(id: Uuid) -> Self {
        Self(id)
    }
}

impl From<PlanId> for Uuid {
    fn from(id: PlanId) -> Self {
        id.0
    }
}

impl FromStr for PlanId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self).map_err(|_| {
            Error::validation(format!("plan_id must be a UUID, not {text:?}"))
                .with_hint("use the id that the plan was given when it was created")
        })
    }
}

impl TryFrom<String> for PlanId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for PlanId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Declares a name that is plain text and cheap to clone.
macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&String> for $name {
            fn from(text: &String) -> Self {
                text.as_str().into()
            }
        }

        impl From<&$name> for $name {
            fn from(name: &$name) -> Self {
                name.clone()
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, text: &str) -> bool {
                self.as_str() == text
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool {
                self.as_str() == *text
            }
        }

        impl PartialEq<$name> for &str {
            fn eq(&self, name: &$name) -> bool {
                *self == name.as_str()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// Names a step, or a group of steps, within its plan.
    StepKey
}

text_id! {
    /// Names a whole set of files by its contents.
    TreeId
}

text_id! {
    /// A hash of some contents: equal digests mean equal contents.
    Digest
}

impl Digest {
    /// The first 128 bits of the SHA-256 of `value`'s JSON.
    pub(crate) fn of(value: &impl Serialize) -> Self {
        // Only a map whose keys are not text can fail to serialise, and nothing hashed here has one.
        let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
        let bits = hash.iter().take(16).fold(0, |bits, byte| bits << 8 | u128::from(*byte));
        format!("{bits:032x}").into()
    }
}

impl StepKey {
    /// A folder name that is safe on any file system and differs for each key.
    pub(crate) fn file_name(&self) -> String {
        let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
        let readable: String = self.0.chars().filter(|c| plain(*c)).take(40).collect();
        format!("step-{readable}-{:.8}", Digest::of(self))
    }
}
