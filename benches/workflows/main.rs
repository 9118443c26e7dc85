//! What large workflows cost. Run with `cargo bench --bench workflows`.
//!
//! After `--`, the words `growth`, `sleepers` and `corrections` pick parts. With a new database's
//! URL in `PLANLOOM_BENCH_POSTGRES`, the sleepers are measured there too.

#![allow(clippy::unwrap_used)]

mod corrections;
mod growth;
mod measure;
mod sleepers;

#[tokio::main]
async fn main() {
    if let Ok(store) = std::env::var(sleepers::WORKER_STORE) {
        return sleepers::be_the_worker(&store).await;
    }
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let is_picked = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_picked("corrections") {
        corrections::report().await;
    }
    if is_picked("growth") {
        growth::report().await;
    }
    if is_picked("sleepers") {
        sleepers::report().await;
    }
}
