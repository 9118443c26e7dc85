//! The Rust examples in the README and docs of 0.1.0, word for word.
//!
//! Hosts have copied them, so a failure here means that the API has broken. Do not edit them to fit.
//! As in a doctest, an example that only defines items is only compiled.

#![allow(dead_code, unused_variables)]

/// From `README.md`.
#[rustfmt::skip]
mod readme {
    use planloom::*;

    struct Shop;

    #[async_trait]
    impl ExecuteActor for Shop {
        async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
            Ok(Outcome::new(format!("done: {}", attempt.step.title)))
        }
    }

    #[tokio::main]
    async fn main() -> Result<()> {
        let engine = Engine::builder(MemoryStore::default()).actor("shop", Shop).build();
        let id = engine.create(PlanSpec::from_text("shop", "- Pay\n- Ship")).await?.id();
        assert_eq!(engine.run(id).await?.output("2"), Some(&"done: Ship".into()));
        Ok(())
    }

    #[test]
    fn runs() {
        main().unwrap();
    }
}

/// From `docs/library.md`.
#[rustfmt::skip]
mod typed_steps {
    use planloom::*;

    struct Shop;

    #[async_trait]
    impl ExecuteActor for Shop {
        async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
            Ok(match attempt.dependencies.get("pay") {
                Some(receipt) => Outcome::new(format!("shipped on receipt {receipt}")),
                None => Outcome::new(41),
            })
        }
    }

    #[tokio::main]
    async fn main() -> Result<()> {
        let engine = Engine::builder(MemoryStore::default()).actor("shop", Shop).build();
        let pay = StrategyDecision::new("pay", "Take the payment");
        let ship = StrategyDecision::new("ship", "Ship the order").after(["pay"]);
        let id = engine.create(PlanSpec::from_steps("shop", [pay, ship])).await?.id();
        let plan = engine.run(id).await?;
        assert_eq!(plan.output("ship"), Some(&"shipped on receipt 41".into()));
        Ok(())
    }

    #[test]
    fn runs() {
        main().unwrap();
    }
}

/// From `docs/library.md`.
#[cfg(feature = "sqlite")]
#[rustfmt::skip]
mod recovery {
    use planloom::*;

    async fn after_a_restart(shop: impl ExecuteActor + 'static) -> Result<()> {
        let engine = Engine::builder(SqliteStore::open("plans.db")?).actor("shop", shop).build();
        for orphan in engine.recover().await? {
            orphan.await?;
        }
        Ok(())
    }
}

/// From `docs/library.md`.
#[rustfmt::skip]
#[test]
fn gate_and_applier() {
    use planloom::*;

    struct Books;

    #[async_trait]
    impl Gate for Books {
        async fn judge(&self, work: &Candidate) -> Result<Verdict> {
            let silent = work.results.iter().find(|(_, result)| result.outcome.output.is_null());
            Ok(Verdict::new([match silent {
                Some((step, _)) => Check::failed("receipts", format!("{step} has none"), "issue one"),
                None => Check::passed("receipts", "every step has one"),
            }]))
        }
    }

    #[async_trait]
    impl Applier for Books {
        async fn apply(&self, work: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
            // From here the plan can only go forward. After a crash, this is called again.
            intent.record().await?;
            println!("posting under the key {}/{}", work.plan_id, work.head.digest);
            Ok(Landing::Landed)
        }
    }

    let engine = Engine::builder(MemoryStore::default()).gate(Books).applier(Books).build();
}

/// From `docs/library.md`.
#[rustfmt::skip]
mod steering {
    use planloom::*;

    async fn steer(engine: &Engine, id: PlanId) -> Result<()> {
        let (plan, correction) = (engine.plan(id).await?, Correction::of("pay").with("use the other card"));
        println!("this would run {:?}", plan.foresee(correction.clone())?.1.rerun);
        engine.correct(id, correction).await?;
        if let Some(approval) = engine.plan(id).await?.approval() {
            engine.approve(id, Some(approval.subject)).await?;
        }
        Ok(())
    }
}

/// From `docs/library.md`.
#[rustfmt::skip]
mod subscription {
    use planloom::*;

    async fn follow(engine: &Engine, id: PlanId) -> Result<()> {
        let mut events = engine.subscribe(id, 0);
        while let Some(recorded) = events.next().await? {
            println!("{} {}", recorded.seq, recorded.event.name());
        }
        Ok(())
    }
}

/// From `docs/service.md`.
#[cfg(feature = "postgres")]
#[rustfmt::skip]
mod service {
    use planloom::*;
    use std::time::Duration;

    async fn serve(url: &str, clerk: impl ExecuteActor + 'static) -> Result<()> {
        let store = PostgresStore::connect(url).await?;
        let engine = Engine::builder(store).actor("clerk", clerk).max_attempts(200).max_attempts_per_scope(10).build();
        tokio::spawn(Worker::new(&engine).run(|id, ended| println!("{id}: {:?}", ended.map(|plan| plan.state()))));

        let mut spec = PlanSpec::from_text("clerk", "- Pick\n- Pack");
        spec.idempotency_key = Some("order-7".into());
        engine.scoped("acme").create(spec).await?;

        engine.shutdown(Duration::from_secs(20)).await;
        Ok(())
    }
}

/// From `docs/sizing.md`.
#[rustfmt::skip]
mod shards {
    use planloom::Engine;
    use std::collections::HashMap;

    struct Shards {
        engines: Vec<Engine>,
        /// Kept in your own tables. A hash of the name would move tenants whenever a shard is added.
        homes: HashMap<String, usize>,
    }

    impl Shards {
        fn tenant(&self, name: &str) -> Option<Engine> {
            Some(self.engines.get(*self.homes.get(name)?)?.scoped(name))
        }
    }
}
