//! Just enough of Thrift's compact encoding for two footers that the parquet crate cannot take, and
//! for the page headers that it keeps to itself.

const I32: u8 = 5;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// The numbers of the fields `FileMetaData.schema` and `SchemaElement.num_children`.
const SCHEMA: i64 = 2;
const CHILDREN: i64 = 5;

/// The fields that lead to `ColumnMetaData.bloom_filter_length`.
const BLOOM_LENGTH: [i64; 4] = [4, 1, 3, 15];

/// Whether the schema in `footer` has more than `limit` levels below its root, or `None` if the
/// footer is damaged. The crate builds a schema recursively, and would overflow the stack.
pub(super) fn is_deeper(footer: &[u8], limit: usize) -> Option<bool> {
    let (mut input, mut id) = (Thrift(footer), 0);
    loop {
        match input.field(&mut id)? {
            LIST if id == SCHEMA => break,
            kind => input.skip(kind, 0)?,
        }
    }
    // For each group that is not finished, the children that it has left.
    let mut open = Vec::<i64>::new();
    for _ in 0..input.list()?.0 {
        let (mut id, mut children) = (0, 0);
        loop {
            match input.field(&mut id)? {
                0 => break,
                I32 if id == CHILDREN => children = input.signed()?,
                kind => input.skip(kind, 0)?,
            }
        }
        if open.len() > limit {
            return Some(true);
        }
        open.push(children);
        while open.pop_if(|left| *left <= 0).is_some() {
            if let Some(left) = open.last_mut() {
                *left -= 1;
            }
        }
    }
    Some(false)
}

/// `footer` without the list that Dremio put in a field which Parquet later gave to a number, if it
/// has any. The list gets a field's number that no reader knows.
pub(super) fn without_foreign_lists(footer: &[u8]) -> Option<Vec<u8>> {
    let mut distances = Vec::new();
    Thrift(footer).find_lists(&BLOOM_LENGTH, &mut distances)?;
    let mut repaired = Some(footer.to_vec()).filter(|_| !distances.is_empty())?;
    distances.iter().for_each(|distance| repaired[footer.len() - distance] |= 0xF0);
    Some(repaired)
}

/// What the header of a page of plain values says.
pub(super) struct PlainHeader {
    /// Its own length.
    pub len: usize,
    pub is_dictionary: bool,
    /// The number of its rows or entries.
    pub rows: usize,
    /// The size of the page, decompressed and as it is stored.
    pub size: usize,
    pub stored_size: usize,
    pub checksum: Option<u32>,
    /// The size of the levels, if they are stored before what is compressed.
    pub levels_size: Option<usize>,
    pub is_compressed: bool,
}

impl PlainHeader {
    /// The header that `bytes` start with, if it is whole, of such a page, and its levels are runs.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        const PLAIN: Option<i64> = Some(0);
        const PLAIN_DICTIONARY: Option<i64> = Some(2);
        const DICTIONARY: i64 = 2;
        const RLE: Option<i64> = Some(3);
        let (mut input, mut inner) = (Thrift(bytes), [None; 8]);
        let [_, kind, size, stored_size, checksum, ..] = input.numbers(Some(&mut inner))?;
        let count = |number: Option<i64>| usize::try_from(i32::try_from(number?).ok()?).ok();
        let (levels_size, is_compressed) = match (kind?, inner) {
            (0, [_, _, PLAIN, RLE, ..]) | (DICTIONARY, [_, _, PLAIN | PLAIN_DICTIONARY, ..]) => {
                (None, true)
            }
            (3, [.., PLAIN, levels, Some(0), compressed]) => {
                (Some(count(levels)?), compressed != Some(0))
            }
            _ => return None,
        };
        Some(Self {
            len: bytes.len() - input.0.len(),
            is_dictionary: kind == Some(DICTIONARY),
            rows: count(inner[1])?,
            size: count(size)?,
            stored_size: count(stored_size)?,
            checksum: checksum.map(|sum| sum as u32),
            levels_size,
            is_compressed,
        })
    }
}

/// The integers and booleans among the first fields of a struct, by their numbers.
type Numbers = [Option<i64>; 8];

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn pass(&mut self, bytes: u64) -> Option<()> {
        self.0.split_off(..usize::try_from(bytes).ok()?).map(drop)
    }

    fn unsigned(&mut self) -> Option<u64> {
        let size = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(
            self.0
                .split_off(..size)?
                .iter()
                .rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7F)),
        )
    }

    fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The type of a struct's next field, or 0 at its end. `id` moves on to the field's number.
    fn field(&mut self, id: &mut i64) -> Option<u8> {
        let header = *self.0.split_off_first()?;
        *id = match header >> 4 {
            0 if header != 0 => self.signed()?,
            step => id.saturating_add(step.into()),
        };
        Some(header & 15)
    }

    /// The length of a list and the type of its items.
    fn list(&mut self) -> Option<(u64, u8)> {
        let header = *self.0.split_off_first()?;
        Some((if header >> 4 == 15 { self.unsigned()? } else { (header >> 4).into() }, header & 15))
    }

    /// Passes a struct. With `inner`, the numbers of a struct inside it go there.
    fn numbers(&mut self, mut inner: Option<&mut Numbers>) -> Option<Numbers> {
        let (mut numbers, mut id) = ([None; 8], 0);
        loop {
            let kind = self.field(&mut id)?;
            match (kind, numbers.get_mut(id as usize), &mut inner) {
                (0, ..) => return Some(numbers),
                (1 | 2, Some(number), _) => *number = Some((kind == 1).into()),
                (I32, Some(number), _) => *number = Some(self.signed()?),
                (STRUCT, _, Some(inner)) => **inner = self.numbers(None)?,
                _ => self.skip(kind, 0)?,
            }
        }
    }

    /// Passes a struct, and notes how far from the end each list at `path` has its field's header.
    fn find_lists(&mut self, path: &[i64], distances: &mut Vec<usize>) -> Option<()> {
        let ((&wanted, inner), mut id) = (path.split_first()?, 0);
        loop {
            let distance = self.0.len();
            match self.field(&mut id)? {
                0 => return Some(()),
                LIST if id == wanted && inner.is_empty() => {
                    distances.push(distance);
                    self.skip(LIST, 0)?;
                }
                LIST if id == wanted => {
                    (0..self.list()?.0).try_for_each(|_| self.find_lists(inner, distances))?
                }
                STRUCT if id == wanted => self.find_lists(inner, distances)?,
                kind => self.skip(kind, 0)?,
            }
        }
    }

    /// Passes a field's value, which lies inside `depth` others. No field in a footer is a map.
    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > 16 => None,
            1 | 2 => Some(()),
            3 => self.pass(1),
            4..=6 => self.unsigned().map(drop),
            7 => self.pass(8),
            8 => self.unsigned().and_then(|len| self.pass(len)),
            // In a list, a boolean takes a byte.
            LIST | 10 => self.list().and_then(|(len, kind)| {
                (0..len).try_for_each(|_| self.skip(kind.max(3), depth + 1))
            }),
            STRUCT => loop {
                match self.field(&mut 0)? {
                    0 => break Some(()),
                    kind => self.skip(kind, depth + 1)?,
                }
            },
            _ => None,
        }
    }
}
