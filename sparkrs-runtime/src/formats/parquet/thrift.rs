//! Just enough of Thrift's compact encoding for two footers that the parquet crate cannot take.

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
