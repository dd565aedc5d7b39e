//! Tells this crate's tests whether the public data files that some of them read are at hand.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(corpus)");
    println!("cargo::rerun-if-env-changed=SPARKRS_CORPUS");
    if std::env::var_os("SPARKRS_CORPUS").is_some() {
        println!("cargo::rustc-cfg=corpus");
    }
}
