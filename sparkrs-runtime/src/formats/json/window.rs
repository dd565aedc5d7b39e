//! Tests of 16 bytes at a time, each giving a bit for each byte.

#[cfg(not(target_arch = "x86_64"))]
pub(super) use portable::*;
#[cfg(target_arch = "x86_64")]
pub(super) use sse2::*;

pub(super) type Window = [u8; 16];

/// The bytes from `at` on, and zeros for those past the end.
#[inline(always)]
pub(super) fn bytes_at<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
        std::array::from_fn(|index| text.get(at + index).copied().unwrap_or(0))
    }
    match text.get(at..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => *bytes,
        None => padded(text, at),
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable {
    use super::Window;

    #[inline(always)]
    fn bits(test: impl Fn(usize) -> bool) -> u32 {
        (0..16).fold(0, |mask, index| mask | u32::from(test(index)) << index)
    }

    /// The bytes that cannot stand in a string as they are.
    #[inline(always)]
    pub fn string_stops(window: Window) -> u32 {
        bits(|index| matches!(window[index], b'"' | b'\\' | ..b' '))
    }

    #[inline(always)]
    pub fn digits(window: Window) -> u32 {
        bits(|index| window[index].is_ascii_digit())
    }

    #[inline(always)]
    pub fn same(left: Window, right: Window) -> u32 {
        bits(|index| left[index] == right[index])
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    use super::Window;

    #[inline(always)]
    fn load(window: Window) -> __m128i {
        // SAFETY: any 16 bytes are a vector.
        unsafe { std::mem::transmute(window) }
    }

    /// The bytes from `low` to `high`.
    #[inline(always)]
    fn between(window: Window, low: u8, high: u8) -> __m128i {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe {
            let offset = _mm_sub_epi8(load(window), load([low; 16]));
            _mm_cmpeq_epi8(_mm_min_epu8(offset, load([high - low; 16])), offset)
        }
    }

    /// The bytes that cannot stand in a string as they are.
    #[inline(always)]
    pub fn string_stops(window: Window) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe {
            let quotes = _mm_cmpeq_epi8(load(window), load([b'"'; 16]));
            let escapes = _mm_cmpeq_epi8(load(window), load([b'\\'; 16]));
            let stops = _mm_or_si128(_mm_or_si128(quotes, escapes), between(window, 0, 0x1f));
            _mm_movemask_epi8(stops) as u32
        }
    }

    #[inline(always)]
    pub fn digits(window: Window) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_movemask_epi8(between(window, b'0', b'9')) as u32 }
    }

    #[inline(always)]
    pub fn same(left: Window, right: Window) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(load(left), load(right))) as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_tests_agree_with_the_vector_ones() {
        let text: Vec<u8> =
            (0..=255).chain((0..=255).map(|byte: u8| byte.wrapping_mul(37))).collect();
        for at in 0..=text.len() {
            let (window, other) = (bytes_at(&text, at), bytes_at(&text, at ^ 256));
            assert_eq!(string_stops(window), portable::string_stops(window));
            assert_eq!(digits(window), portable::digits(window));
            assert_eq!(same(window, other), portable::same(window, other));
        }
    }
}
