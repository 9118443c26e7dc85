//! What the drivers share: their flags, their timing, and the line that they print.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use tokio::task::JoinSet;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(clap::Parser)]
pub struct Workload {
    #[arg(long, default_value_t = 200)]
    pub plans: u64,
    #[arg(long, default_value_t = 10)]
    pub steps: u64,
    #[arg(long, default_value_t = 1)]
    pub concurrency: u64,
    #[arg(long)]
    pub db: String,
}

impl Workload {
    /// Calls `run_plan` with each plan's number, and gives the seconds that they all took.
    pub async fn time<F>(&self, run_plan: impl Fn(u64) -> F + Send + Sync + 'static) -> Result<f64>
    where
        F: Future<Output = Result<()>> + Send,
    {
        let plans = self.plans;
        let run_plan = Arc::new(run_plan);
        let next = Arc::new(AtomicU64::new(0));
        let start = Instant::now();
        let mut lanes = JoinSet::new();
        for _ in 0..self.concurrency {
            let run_plan = Arc::clone(&run_plan);
            let next = Arc::clone(&next);
            lanes.spawn(async move {
                loop {
                    let number = next.fetch_add(1, Ordering::Relaxed);
                    if number >= plans {
                        return Result::Ok(());
                    }
                    run_plan(number).await?;
                }
            });
        }
        lanes.join_all().await.into_iter().collect::<Result<()>>()?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// Prints `run` as a line of JSON, unless some of its results were not stored.
    pub fn report(&self, run: Run) -> Result<()> {
        let steps = self.plans * self.steps;
        if run.stored != steps {
            return Err(format!("it stored {} of {steps} steps", run.stored).into());
        }
        let line = serde_json::json!({
            "version": run.version,
            "sync": run.sync,
            "peak_rss_mb": run.peak_rss_mb,
            "steps_per_s": steps as f64 / run.seconds,
        });
        println!("{line}");
        Ok(())
    }
}

/// What a driver has measured.
pub struct Run {
    pub version: &'static str,
    /// The settings that make its results durable.
    pub sync: String,
    pub seconds: f64,
    /// How many results its store holds afterwards.
    pub stored: u64,
    pub peak_rss_mb: f64,
}

/// The most memory that the process `id` has held.
pub fn peak_rss_mb(id: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{id}/status"))?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(peak.unwrap_or_default().parse::<f64>()? / 1024.0)
}
