//! Each mistake in `cases/` gives the error in its snapshot, and its fix compiles and runs.
//!
//! After a change to a message, `TRYBUILD=overwrite cargo test -p ui-tests` writes new snapshots.

use std::fs;

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[test]
fn mistakes_give_the_errors_in_their_snapshots() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

#[test]
fn each_mistake_has_a_fix_and_one_error_without_generated_names() {
    for entry in fs::read_dir("cases").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let program = fs::read_to_string(&path).unwrap();
        let snapshot = fs::read_to_string(path.with_extension("stderr")).unwrap();
        assert!(program.contains("#[test]\nfn fixed()"), "{path:?} has no fix");
        let errors = snapshot.lines().filter(|line| line.starts_with("error")).count();
        assert_eq!(errors, program.matches("// mistake").count().max(1), "errors of {path:?}");
        assert!(!snapshot.lines().any(|line| line.starts_with("warning")), "{path:?} also warns");
        // The compiler spells out the paths of the library's own traits.
        let snapshot = snapshot.replace("sparkrs::__private::", "");
        for name in ["__", "Probe", "Capturing", "Fused", "Codec", "Output<", "Type<"] {
            assert!(!snapshot.contains(name), "the error of {path:?} shows `{name}`");
        }
    }
}
