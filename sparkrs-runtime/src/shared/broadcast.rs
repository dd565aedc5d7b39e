//! Read-only values that are shared by all tasks instead of copied into each closure.

use std::any::type_name;
use std::fmt;
use std::ops::Deref;

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::rows;
use crate::dataset::Dataset;
use crate::encoder::Encoder;
use crate::error::{Error, ErrorKind, Result};
use crate::session::Session;
use crate::ship::{self, Code, Copied, FnPointer, Handle, user_value};
use crate::stage::{Site, catching};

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
    /// `None` if the value does not come back from its bytes. Then no closure can capture it.
    codec: Option<Codec<T>>,
}

struct Codec<T> {
    encode: fn(&T) -> Result<Vec<u8>>,
    decode: Decode<T>,
}

#[repr(transparent)]
struct Decode<T>(fn(&[u8]) -> Result<T>);

// SAFETY: it is a transparent wrapper of a `fn` pointer.
unsafe impl<T: 'static> FnPointer for Decode<T> {}

impl<T> Copy for Decode<T> {}

impl<T> Clone for Decode<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync + 'static> Copied for Shared<T> {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let codec = self.codec.as_ref().ok_or_else(|| Error::internal(UNSENDABLE))?;
        let bytes = catching(|| (codec.encode)(&self.value))?;
        ship::to_bytes(&(Code(codec.decode), serde_bytes::Bytes::new(&bytes)))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (Code(decode), bytes): (Code<Decode<T>>, serde_bytes::ByteBuf) =
            ship::from_bytes(bytes)?;
        let encode = |_: &T| Err(Error::internal("a worker sent a broadcast on"));
        Ok(Self { value: catching(|| decode.0(&bytes))?, codec: Some(Codec { encode, decode }) })
    }
}

const UNSENDABLE: &str = "the value does not deserialize from what it serializes to";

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

impl<T: Send + Sync + 'static> Serialize for Broadcast<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.codec.is_none() {
            return Err(S::Error::custom(UNSENDABLE));
        }
        self.0.mention();
        self.0.id().serialize(serializer)
    }
}

impl<'de, T: Send + Sync + 'static> Deserialize<'de> for Broadcast<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = Handle::find(u64::deserialize(deserializer)?).inspect(Handle::mention);
        found.map(Self).ok_or_else(|| D::Error::custom(ship::noted("a broadcast no longer exists")))
    }
}

impl Session {
    /// Shares `value` with every task. As with a capture, tasks see the copy that came back from
    /// its bytes.
    pub fn broadcast<T>(&self, value: T) -> Broadcast<T>
    where
        T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        // Serde's own messages are left out, as they may quote a secret.
        fn failed(_: String) -> Error {
            Error::new(ErrorKind::InvalidArgument, UNSENDABLE).at("a broadcast")
        }
        let encode = |value: &T| {
            let mut bytes = Vec::new();
            user_value::encode(value, &mut bytes).map_err(failed).map(|()| bytes)
        };
        let decode = Decode(|bytes| user_value::decode(bytes).map_err(failed));
        Broadcast(Handle::new(match encode(&value).and_then(|bytes| decode.0(&bytes)) {
            Ok(value) => Shared { value, codec: Some(Codec { encode, decode }) },
            Err(_) => Shared { value, codec: None },
        }))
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
        let codec = Codec {
            encode: |rows: &Vec<T>| ship::to_bytes(&rows::to_blocks(rows)?),
            decode: Decode(|bytes| rows::from_blocks(ship::from_bytes(bytes)?)),
        };
        Ok(Broadcast(Handle::new(Shared { value, codec: Some(codec) })))
    }
}
