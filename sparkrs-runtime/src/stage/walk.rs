//! Putting a graph in order without recursion, as it may be 10,000 deep.

use std::collections::HashMap;

/// `root` and all that it reads from, each once and after its own `inputs`, with the positions of
/// those. Nodes with one `identity` are the same.
pub(crate) fn inputs_first<'a, N>(
    root: &'a N,
    inputs: impl Fn(&'a N) -> &'a [N],
    identity: impl Fn(&N) -> usize,
) -> Vec<(&'a N, Vec<usize>)> {
    let (mut ordered, mut positions, mut pending) = (Vec::new(), HashMap::new(), vec![root]);
    while let Some(&next) = pending.last() {
        let waiting = pending.len();
        let unplaced = |input: &&N| !positions.contains_key(&identity(input));
        pending.extend(inputs(next).iter().rev().filter(unplaced));
        if pending.len() == waiting {
            pending.pop();
            let placed = inputs(next).iter().map(|input| positions[&identity(input)]).collect();
            positions.entry(identity(next)).or_insert_with(|| {
                ordered.push((next, placed));
                ordered.len() - 1
            });
        }
    }
    ordered
}
