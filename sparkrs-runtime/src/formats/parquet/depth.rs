//! The depth of a footer's schema, found without recursion.
//!
//! The parquet crate builds a schema recursively, so a very deep one would overflow the stack
//! before it could be refused. This reads just enough of Thrift's compact encoding to see that.

const I32: u8 = 5;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// The numbers of the fields `FileMetaData.schema` and `SchemaElement.num_children`.
const SCHEMA: i64 = 2;
const CHILDREN: i64 = 5;

/// Whether the schema in `footer` has more than `limit` levels below its root, or `None` if the
/// footer is damaged.
pub(super) fn exceeds(footer: &[u8], limit: usize) -> Option<bool> {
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

    /// Passes a field's value, which lies inside `depth` others. No field in a schema is a map.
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
