//! Read-only values that are shared by all tasks instead of copied into each closure.

use std::any::type_name;
use std::fmt;
use std::ops::Deref;

use serde::de::DeserializeOwned;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::dataset::Dataset;
use crate::encoder::Encoder;
use crate::error::Result;
use crate::session::Session;
use crate::ship::{Handle, user_value};
use crate::stage::Site;

/// A value that each process holds once, however many closures capture it. It derefs to the value.
///
/// ```
/// # use sparkrs::prelude::*;
/// # let spark = Session::builder().get_or_create()?;
/// let rates = spark.broadcast(std::collections::HashMap::from([("EUR".to_owned(), 1.1)]));
/// let orders = spark.create_dataset([("EUR", 10.0)]);
/// assert_eq!(pipeline!(orders.map(|(currency, amount)| amount * rates[&currency]).collect())?, [11.0]);
/// # Ok::<(), sparkrs::Error>(())
/// ```
pub struct Broadcast<T>(Handle<Shared<T>>);

struct Shared<T> {
    value: T,
    /// The value came back from its bytes. If not, no closure can capture it.
    sendable: bool,
}

impl<T> Broadcast<T> {
    /// The value.
    #[inline]
    pub fn value(&self) -> &T {
        &self.0.value
    }
}

impl<T> Deref for Broadcast<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value()
    }
}

impl<T> Clone for Broadcast<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// It leaves the value out, which may be a secret.
impl<T> fmt::Debug for Broadcast<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Broadcast<{}>", type_name::<T>())
    }
}

impl<T> Serialize for Broadcast<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !self.0.sendable {
            return Err(S::Error::custom(
                "the value does not deserialize from what it serializes to",
            ));
        }
        self.0.serialize(serializer)
    }
}

impl<'de, T: Send + Sync + 'static> Deserialize<'de> for Broadcast<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Handle::deserialize(deserializer).map(Self)
    }
}

impl Session {
    /// Shares `value` with every task. As with a capture, tasks see the copy that came back from
    /// its bytes.
    pub fn broadcast<T>(&self, value: T) -> Broadcast<T>
    where
        T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        let mut bytes = Vec::new();
        let copy = user_value::encode(&value, &mut bytes)
            .ok()
            .and_then(|()| user_value::decode(&bytes).ok());
        Broadcast(Handle::new(Shared { sendable: copy.is_some(), value: copy.unwrap_or(value) }))
    }
}

impl<T: Encoder> Dataset<T> {
    /// Collects the rows, and shares them with every task.
    ///
    /// ```
    /// # use sparkrs::prelude::*;
    /// # let spark = Session::builder().get_or_create()?;
    /// let banned = spark.range(1..3).broadcast()?;
    /// assert_eq!(pipeline!(spark.range(0..4).filter(|n| !banned.contains(n)).collect())?, [0, 3]);
    /// # Ok::<(), sparkrs::Error>(())
    /// ```
    #[track_caller]
    pub fn broadcast(&self) -> Result<Broadcast<Vec<T>>> {
        let value = self.rows.collect_as(Site::here("broadcast"))?;
        Ok(Broadcast(Handle::new(Shared { value, sendable: true })))
    }
}
