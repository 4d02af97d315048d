//! Stan's generated quantities, from the native engine.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Model;
use crate::config::Generated;
use crate::fault;
use crate::infer::random_stream;
use crate::posterior::Draws;

/// Of values in all the draws: 4 GB.
const MAX_VALUES: usize = 500_000_000;

impl Model {
    /// The names of the columns that `generate` asks for, in the order of the Stan program.
    fn generated_names(&self, generate: &[Generated]) -> Vec<String> {
        let mut names = Vec::from_iter(
            generate.contains(&Generated::LogPrior).then(|| "log_prior.1".to_owned()),
        );
        for module in &self.design.modules {
            let stems = [
                (Generated::LogLik, format!("{}_log_lik", module.module)),
                (Generated::Replicates, format!("{}_rep", module.module.definition().outcome_name)),
            ];
            for (_, stem) in stems.iter().filter(|stem| generate.contains(&stem.0)) {
                names.extend(
                    (1..=module.response().observations()).map(|at| format!("{stem}.{at}")),
                );
            }
        }
        names
    }

    pub(super) fn ensure_room_for(&self, generate: &[Generated], draws: usize) -> Result<()> {
        let values = draws * self.generated_names(generate).len();
        ensure!(
            values <= MAX_VALUES,
            fault!(
                "`stan.generate` asks for {values} values, and the limit is {MAX_VALUES}";
                "lower `sampler.draws`, or fit fewer modules or matches"
            )
        );
        Ok(())
    }

    /// The same draws, with the pointwise log-likelihood, the log prior or replicates beside them.
    pub fn with_generated(
        &self,
        draws: &Draws,
        generate: &[Generated],
        seed: u32,
    ) -> Result<Draws> {
        self.ensure_room_for(generate, draws.chains() * draws.draws_per_chain())?;
        let (model, has) = (&self.native.model, |quantity| generate.contains(&quantity));
        let parameters_of = model.reader(draws)?;
        let chain = |chain: usize| {
            let (mut rows, rng) = (Vec::new(), &mut random_stream(seed, usize::MAX - chain));
            for row in draws.rows(chain) {
                let parameters = parameters_of(row)?;
                rows.extend(row);
                rows.extend(has(Generated::LogPrior).then(|| model.log_prior(&parameters)));
                for index in 0..model.submodels.len() {
                    if has(Generated::LogLik) {
                        rows.extend(model.log_likelihoods(index, &parameters));
                    }
                    if has(Generated::Replicates) {
                        rows.extend(model.draw_outcomes(index, &parameters, rng));
                    }
                }
            }
            Ok(rows)
        };
        let chains = (0..draws.chains()).into_par_iter().map(chain).collect::<Result<_>>()?;
        Ok(Draws::new([draws.names(), &self.generated_names(generate)].concat(), chains))
    }
}
