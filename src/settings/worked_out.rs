//! Settings that follow from others, and those that must agree with others.

use std::time::Duration;

use super::file::Problem;
use super::value::{Value, WAIT};
use super::{Origins, SettingOrigin, Settings};

impl Settings {
    /// Whether a rate was asked for that is not kept, since `limitTheRate` is off.
    pub fn rate_is_ignored(&self) -> bool {
        let rate = self.engine.most_requests_per_minute;
        let given_over_the_file = self.origin("engine.limitTheRate") == SettingOrigin::File
            && self.origin("engine.mostRequestsPerMinute") > SettingOrigin::File;
        !self.engine.limit_the_rate
            && (given_over_the_file || rate != Self::default().engine.most_requests_per_minute)
    }

    pub(super) fn work_out(&mut self) -> Result<(), Problem> {
        let Self { engine, schedule, generation, origins, .. } = self;
        let mut rules = DerivedSettings(origins);

        if rules.given("engine.mostRequestsPerMinute") {
            rules.follow(("engine.limitTheRate", &mut engine.limit_the_rate), true);
        }

        let waits = [
            ("engine.connectTimeout", &mut engine.connect_timeout),
            ("engine.readTimeout", &mut engine.read_timeout),
            ("engine.writeTimeout", &mut engine.write_timeout),
        ];
        let longest = waits.iter().fold(Duration::ZERO, |most, wait| most.max(*wait.1));
        let twice = (2 * longest).min(*WAIT.end());
        rules.follow(("engine.callTimeout", &mut engine.call_timeout), twice);
        for wait in waits {
            rules.order(wait, ("engine.callTimeout", &mut engine.call_timeout))?;
        }

        let (least, most) = (engine.min_concurrency, engine.max_concurrency);
        let (min, max) = ("engine.minConcurrency", "engine.maxConcurrency");
        let initial = "engine.initialConcurrency";
        rules.agree((min, &least), (max, &most))?;
        let inside = engine.initial_concurrency.clamp(least, most);
        rules.follow((initial, &mut engine.initial_concurrency), inside);
        rules.agree((min, &least), (initial, &engine.initial_concurrency))?;
        rules.agree((initial, &engine.initial_concurrency), (max, &most))?;

        rules.order(
            ("schedule.firstGuessedWait", &mut schedule.first_guessed_wait),
            ("schedule.longestGuessedWait", &mut schedule.longest_guessed_wait),
        )?;
        rules.order(
            ("generation.optionalNestingDepth", &mut generation.optional_nesting_depth),
            ("generation.hardNestingDepth", &mut generation.hard_nesting_depth),
        )?;
        rules.order(
            ("generation.usualLongestString", &mut generation.usual_longest_string),
            ("generation.longestString", &mut generation.longest_string),
        )?;
        rules.order(
            ("generation.usualMostItems", &mut generation.usual_most_items),
            ("generation.mostItems", &mut generation.most_items),
        )
    }
}

struct DerivedSettings<'a>(&'a mut Origins);

impl DerivedSettings<'_> {
    fn given(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|origin| *origin != SettingOrigin::WorkedOut)
    }

    /// Changes a setting, unless the user gave it.
    fn follow<T: Value>(&mut self, (key, setting): (&str, &mut T), value: T) {
        if !self.given(key) && *setting != value {
            *setting = value;
            self.0.insert(key.to_owned(), SettingOrigin::WorkedOut);
        }
    }

    /// Keeps `low` at or under `high`, by moving whichever the user did not give.
    fn order<T: Value + Copy>(
        &mut self,
        low: (&str, &mut T),
        high: (&str, &mut T),
    ) -> Result<(), Problem> {
        if *low.1 > *high.1 {
            self.follow((low.0, &mut *low.1), *high.1);
            self.follow((high.0, &mut *high.1), *low.1);
        }
        self.agree((low.0, &*low.1), (high.0, &*high.1))
    }

    fn agree<T: Value>(&self, low: (&str, &T), high: (&str, &T)) -> Result<(), Problem> {
        if low.1 <= high.1 {
            return Ok(());
        }
        let [low, high] = [low, high].map(|(key, value)| {
            let origin = self.0.get(key).unwrap_or(&SettingOrigin::Default);
            format!("{key} ({}, {origin})", value.show())
        });
        let message = format!("{low} cannot be more than {high}; change one of them");
        Err(Problem::new("settings", message))
    }
}
