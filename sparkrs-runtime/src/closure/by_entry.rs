//! Running pure closures of one text field once for each entry of its dictionary that rows use.

use crate::column::{BLOCK_BYTES, BLOCK_ROWS, Block, Column, Data, Strings};
use crate::schema::{DataType, Field, Fields, Path};
use crate::task::{Flow, Stop};

/// The fewest rows for each entry that pay for running a loop on the entries.
const ROWS_PER_ENTRY: usize = 4;

/// The same if the loop has to be started for each entry, to tell whose results are whose. It is
/// also the most results that an entry may have, since a `flat_map` may never end.
const ROWS_PER_START: usize = 64;

/// Where a loop gives its results, with the row that each came from if that is wanted.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Column, &[u32]) -> Flow;

/// A loop whose results depend only on one field.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct ByEntry {
    path: Path,
    row: Field,
    one_to_one: bool,
}

impl ByEntry {
    /// For pure closures that read the `decoded` fields of a `row`, if they are one that is text.
    pub(super) fn new(
        decoded: &Fields,
        row: &Field,
        output: &Field,
        one_to_one: bool,
    ) -> Option<Self> {
        let (mut path, mut field) = (Path::new(), row);
        while !field.children().is_empty() && !field.nullable {
            let is_read = |child: &usize| !decoded.at(&path).child(*child).is_none();
            let [only] = Vec::from_iter((0..field.children().len()).filter(is_read))[..] else {
                return None;
            };
            path.push(only);
            field = &field.children()[only];
        }
        let is_text = field.data_type == DataType::String && !field.nullable;
        (is_text && is_flat(output)).then(|| Self { path, row: row.clone(), one_to_one })
    }

    /// Gives `sink` what `run` would give it for `rows`, unless they have too many entries or the
    /// results of those are large. `run` may stop with [`Stop::Enough`] to say that it cannot.
    pub(super) fn apply(
        &self,
        rows: &Block,
        run: &dyn Fn(&Block, Sink<'_>) -> Flow,
        sink: Sink<'_>,
    ) -> Option<Flow> {
        let least = if self.one_to_one { ROWS_PER_ENTRY } else { ROWS_PER_START };
        let column = rows.at(&self.path);
        let strings = column.strings().filter(|all| all.spans().len() * least <= rows.len)?;
        let (used, entry_of_row) = used_entries(strings)?;
        let mut entries = Column::absent(used.len());
        entries.set(&self.path, &self.row, used.into());

        let step = if self.one_to_one { entries.len } else { 1 };
        let (mut parts, mut ends, mut len, mut bytes) = (Vec::new(), vec![0], 0, 0);
        for some in entries.chunks(step.max(1)) {
            let most = len + ROWS_PER_START * some.len;
            let outcome = run(&some, &mut |part, _| {
                (len, bytes) = (len + part.len, bytes + part.bytes());
                parts.push(part);
                if len > most || bytes > BLOCK_BYTES / 4 { Err(Stop::Enough) } else { Ok(()) }
            });
            match outcome {
                Ok(()) => ends.push(len as u32),
                Err(Stop::Enough) => return None,
                failed => return Some(failed),
            }
        }
        let results = coded(Column::concat(&parts));
        // A block counts each entry once, however large it is with every row's own copy.
        if longest_text(&results) > BLOCK_BYTES / BLOCK_ROWS {
            return None;
        }
        Some(if self.one_to_one {
            sink(results.take(&entry_of_row), &[])
        } else {
            repeat(&results, &ends, &entry_of_row, sink)
        })
    }
}

/// Whether repeating a value of this type costs the same whatever the value.
fn is_flat(field: &Field) -> bool {
    !matches!(field.data_type, DataType::Array(..) | DataType::Map(..) | DataType::Dynamic)
        && field.children().iter().all(is_flat)
}

/// The entries that `strings` use, and each value's position among them. They are in the order of
/// their first use, so the first that panics is that of the first such row.
fn used_entries(strings: &Strings) -> Option<(Strings, Vec<u32>)> {
    const UNUSED: u32 = u32::MAX;
    let codes = strings.codes()?;
    let (mut places, mut used) = (vec![UNUSED; strings.spans().len()], Vec::new());
    for &code in codes {
        if places[code as usize] == UNUSED {
            places[code as usize] = used.len() as u32;
            used.push(code);
        }
    }
    let positions = codes.iter().map(|&code| places[code as usize]).collect();
    Some((strings.dictionary().with_codes(used.into()), positions))
}

/// The most bytes of text that one of `results` may have.
fn longest_text(results: &Column) -> usize {
    let own = results.strings().and_then(|texts| texts.iter().map(<[u8]>::len).max());
    own.unwrap_or(0) + results.children().iter().map(longest_text).sum::<usize>()
}

/// `results` with each text as an entry, so that what follows also works once for each.
fn coded(mut results: Column) -> Column {
    match &mut results.data {
        Data::Strings(texts) => *texts = texts.with_codes((0..texts.len() as u32).collect()),
        Data::Struct(children) => *children = children.drain(..).map(coded).collect(),
        _ => {}
    }
    results
}

/// Gives `sink` the results of each row's entry, which lie between two of `ends`.
fn repeat(results: &Column, ends: &[u32], entry_of_row: &[u32], sink: Sink<'_>) -> Flow {
    const STEP: usize = 4;
    let most = ends.array_windows().map(|[start, end]| end - start).max().unwrap_or(0) as usize;
    let room = BLOCK_ROWS + most + STEP;
    let (mut taken, mut sources, mut len) = (vec![0; room], vec![0; room], 0);
    for (row, &entry) in (0..).zip(entry_of_row) {
        let (start, end) = (ends[entry as usize], ends[entry as usize + 1]);
        // As many steps for every row, so no branch is guessed wrong. The next overwrites the rest.
        for done in (0..most).step_by(STEP) {
            let next: [u32; STEP] = std::array::from_fn(|at| start + (done + at) as u32);
            taken[len + done..][..STEP].copy_from_slice(&next);
            sources[len + done..][..STEP].fill(row);
        }
        len += (end - start) as usize;
        if len >= BLOCK_ROWS {
            sink(results.take(&taken[..len]), &sources[..len])?;
            len = 0;
        }
    }
    sink(results.take(&taken[..len]), &sources[..len])
}
