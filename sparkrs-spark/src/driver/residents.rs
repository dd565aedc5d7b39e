//! What Spark holds for the driver, which is released once the driver's own value is gone.

use std::collections::HashMap;
use std::sync::Weak;

/// Whether each still lives on the driver, by its number.
#[derive(Default)]
pub struct Residents(HashMap<u64, Resident>);

struct Resident {
    lives: Box<dyn Fn() -> bool + Send>,
    /// The broadcasts inside it.
    needs: Vec<u64>,
}

impl Residents {
    pub fn add<T: Send + Sync + ?Sized + 'static>(
        &mut self,
        id: u64,
        value: Weak<T>,
        needs: Vec<u64>,
    ) {
        self.0.insert(id, Resident { lives: Box::new(move || value.strong_count() > 0), needs });
    }

    /// The broadcasts inside `id`, if Spark has it.
    pub fn needs(&self, id: u64) -> Option<&[u64]> {
        self.0.get(&id).map(|resident| &resident.needs[..])
    }

    /// Forgets those that are gone, and gives their numbers.
    pub fn sweep(&mut self) -> Vec<u64> {
        self.0.extract_if(|_, resident| !(resident.lives)()).map(|(id, _)| id).collect()
    }
}
