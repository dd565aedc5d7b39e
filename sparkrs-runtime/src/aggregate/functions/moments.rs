//! Variance by Welford's updates and Chan's merge, which keep their precision far from zero.

use super::Accumulator;
use super::fold::Fold;
use super::totals::floats;
use crate::column::Column;
use crate::error::Result;
use crate::schema::Field;

/// The state of `of_variance` of the sample variance of values of type `field`.
pub(super) fn spread(field: &Field, of_variance: fn(f64) -> f64) -> Box<dyn Accumulator> {
    Spread { field: field.clone(), of_variance }.boxed()
}

struct Spread {
    field: Field,
    of_variance: fn(f64) -> f64,
}

impl Fold for Spread {
    type Value = f64;
    /// The count, the mean, and the sum of the squared distances from it.
    type State = (f64, (f64, f64));
    const EMPTY: Self::State = (0.0, (0.0, 0.0));

    fn values(&self, arguments: &[Column], _: usize) -> Column {
        floats(&arguments[0], &self.field)
    }

    #[inline(always)]
    fn add((count, (mean, squares)): &mut Self::State, value: f64) {
        let distance = value - *mean;
        *count += 1.0;
        *mean += distance / *count;
        *squares += distance * (value - *mean);
    }

    fn merge(state: &mut Self::State, later: Self::State) {
        let ((count, (mean, squares)), (added, (later_mean, later_squares))) = (*state, later);
        if count == 0.0 {
            *state = later;
        } else if added > 0.0 {
            let (distance, share) = (later_mean - mean, added / (count + added));
            let squares = squares + later_squares + distance * distance * count * share;
            *state = (count + added, (mean + distance * share, squares));
        }
    }

    fn results(&self, states: &[Self::State]) -> Result<Column> {
        let result =
            |(count, (_, squares)): &Self::State| (self.of_variance)(squares / (count - 1.0));
        let valid = states.iter().map(|state| state.0 > 1.0).collect();
        Ok(Column::from(Vec::from_iter(states.iter().map(result))).with_valid(Some(valid)))
    }
}
