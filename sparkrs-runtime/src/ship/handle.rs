//! Values that stay where they are, and are sent by number.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A shared value that is serialized as a number, and found by it again for as long as it lives.
pub struct Handle<T>(Arc<Registered<T>>);

struct Registered<T> {
    id: u64,
    value: T,
}

fn registry() -> MutexGuard<'static, BTreeMap<u64, Weak<dyn Any + Send + Sync>>> {
    static LIVE: Mutex<BTreeMap<u64, Weak<dyn Any + Send + Sync>>> = Mutex::new(BTreeMap::new());
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + Sync + 'static> Handle<T> {
    /// Registers `value`.
    pub fn new(value: T) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let registered = Arc::new(Registered { id: NEXT.fetch_add(1, Ordering::Relaxed), value });
        registry().insert(registered.id, Arc::downgrade(&registered) as Weak<Registered<T>>);
        Self(registered)
    }
}

impl<T> Handle<T> {
    /// The number that no other value in the process has.
    pub fn id(&self) -> u64 {
        self.0.id
    }
}

impl<T> Drop for Registered<T> {
    fn drop(&mut self) {
        registry().remove(&self.id);
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.id())
    }
}

impl<T> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de, T: Send + Sync + 'static> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = u64::deserialize(deserializer)?;
        let found = registry().get(&id).and_then(Weak::upgrade);
        let typed = found.and_then(|value| value.downcast().ok());
        typed.map(Self).ok_or_else(|| D::Error::custom("a shared value no longer exists"))
    }
}
