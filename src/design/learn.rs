//! From a module's terms and rows to its formula, with factors coded as in R.

use anyhow::{Context, Result, ensure};
use statrs::statistics::Statistics;

use super::blocks::{BlockKind, Blocks};
use super::coding::{Basis, Coded, Coding, Frozen, Reader};
use super::formula::{
    Factors, FittedSmooth, FixedColumn, Formula, INTERCEPT, Source, VaryingColumn, VaryingGroup,
};
use super::groups::Grouping;
use super::product::Variable;
use super::term::{GroupName, SmoothTerm, VaryingTerm};
use super::{Effects, Module, Product, Situation, Term};
use crate::fault;
use crate::infer::model::{Prior, Spline, Values};
use crate::rows::{Clock, TeamRows};

const MAX_COLUMNS: usize = 500;
/// Of numbers in a module's matrix, indicators aside: 3.2 GB.
const MAX_CELLS: usize = 400_000_000;
/// The size of a curve's basis and of a surface's, as in mgcv.
const SMOOTH_SIZES: [usize; 2] = [10, 30];
/// A term with more columns than this sets levels, and its columns do not vary by match.
const MAX_COLUMNS_BY_MATCH: usize = 10;

/// Effects on time on the ball differ between matches by only some 5%. Under the usual prior their
/// SDs come out too large, and the intervals too wide, so its rate is this many times as high.
const TEMPO_RATE_FACTOR: f64 = 4.0;

pub(super) struct Learner<'a, 'b> {
    module: Module,
    teams: &'a [TeamRows],
    rows: &'a [Situation<'a>],
    terms: &'a [Term],
    blocks: &'b mut Blocks,
    prior: Prior,
    pub formula: Formula,
    pub coded: Vec<Coded>,
}

/// The SD of values that are not all 0 or 1, if they vary.
fn spread(values: &Values) -> f64 {
    Some(values.iter().std_dev()).filter(|sd| !values.is_flag() && *sd > 1e-6).unwrap_or(1.0)
}

impl<'a, 'b> Learner<'a, 'b> {
    /// `prior` is each column's, until another is set.
    pub fn new(
        module: Module,
        teams: &'a [TeamRows],
        rows: &'a [Situation<'a>],
        terms: &'a [Term],
        blocks: &'b mut Blocks,
        prior: Prior,
    ) -> Result<Self> {
        let mut formula = Formula::default();
        for variable in terms.iter().flat_map(Term::variables) {
            if formula.codings.iter().all(|coding| coding.variable != *variable) {
                let reader = Reader::new(&variable.name, module, teams)?;
                formula.codings.push(Coding::learn(variable, reader, teams, rows)?);
            }
        }
        let coded = formula.code(rows, &Frozen::new())?;
        Ok(Self { module, teams, rows, terms, blocks, prior, formula, coded })
    }

    /// If `spanning` is among the terms, it keeps all its levels and stands in for the intercept.
    pub fn add_terms(&mut self, spanning: Option<&Product>) -> Result<()> {
        let fixed: Vec<Product> = self.terms.iter().filter_map(Term::fixed).cloned().collect();
        let spanning = spanning.filter(|&product| fixed.contains(product));
        if !self.module.is_choice() && spanning.is_none() {
            self.add_column(
                INTERCEPT.to_owned(),
                Source::Product { term: None, factors: Vec::new() },
            );
        }
        for product in &fixed {
            for factors in
                self.expand(product, &fixed, spanning != Some(product), self.module.is_choice())?
            {
                let name = self.formula.name(&factors);
                self.add_column(name, Source::Product { term: Some(product.clone()), factors });
            }
        }
        for term in self.terms {
            match term {
                Term::Fixed(_) => {}
                Term::Varying(varying) => self.add_varying(varying, term.to_string())?,
                Term::Smooth(smooth) => self.add_smooth(smooth)?,
            }
        }
        let of_groups =
            self.formula.groups.iter().flat_map(|group| &group.terms).flat_map(|one| &one.source);
        let is_dense = |source: &&Source| !matches!(source.factors(), [(j, _)] if matches!(self.coded[*j], Coded::Levels(_)));
        let dense = self
            .formula
            .columns
            .iter()
            .map(|one| &one.source)
            .chain(of_groups)
            .filter(is_dense)
            .count();
        ensure!(
            dense * self.rows.len() <= MAX_CELLS,
            fault!(
                "{dense} columns of {} rows are more than the limit of {MAX_CELLS} values", self.rows.len();
                "use fewer products with factors"
            )
        );
        Ok(())
    }

    fn add_column(&mut self, name: String, source: Source) {
        self.formula.columns.push(FixedColumn { name, source, prior: self.prior });
    }

    fn coding_of(&self, variable: &Variable) -> usize {
        let codings = self.formula.codings.iter();
        codings.take_while(|coding| coding.variable != *variable).count()
    }

    fn varies_by_candidate(&self, variable: &Variable) -> bool {
        self.formula.codings[self.coding_of(variable)].reader.varies_by_candidate()
    }

    /// A product's columns. A factor drops its first level if `others` have the product without it,
    /// or if that is a constant and `has_constant`, or if it `cancels` out of a choice.
    fn expand(
        &self,
        product: &Product,
        others: &[Product],
        has_constant: bool,
        cancels: bool,
    ) -> Result<Vec<Factors>> {
        let mut columns: Vec<Factors> = vec![Vec::new()];
        for variable in &product.0 {
            let without =
                Product(product.0.iter().filter(|&other| other != variable).cloned().collect());
            let is_implied = (cancels
                && !without.0.iter().any(|one| self.varies_by_candidate(one)))
                || (without.0.is_empty() && has_constant)
                || others.iter().any(|other| other.is_same_as(&without));
            let coding = self.coding_of(variable);
            let picks: Vec<u32> = match (&self.formula.codings[coding].basis, &self.coded[coding]) {
                (Basis::Levels(levels), Coded::Levels(codes)) => {
                    let reference = codes.iter().min().filter(|_| is_implied);
                    (0..levels.len() as u32).filter(|level| Some(level) != reference).collect()
                }
                (Basis::Powers(degree), _) => (1..=u32::from(*degree)).collect(),
                _ => unreachable!("a factor is coded by its levels"),
            };
            ensure!(
                self.formula.columns.len() + columns.len() * picks.len() <= MAX_COLUMNS,
                fault!("with `{product}` there are more than {MAX_COLUMNS} columns"; "use fewer factors, or fewer levels")
            );
            let with = |so_far: &Factors| {
                picks
                    .iter()
                    .map(|&pick| [so_far, &[(coding, pick)][..]].concat())
                    .collect::<Vec<_>>()
            };
            columns = columns.iter().flat_map(with).collect();
        }
        Ok(columns)
    }

    fn values(&self, source: &Source) -> Values {
        self.formula.values(source, &self.coded, self.rows.len())
    }

    /// `columns` has each term's name, source and centre.
    fn add_group(
        &mut self,
        block: usize,
        grouping: Grouping,
        columns: Vec<(String, Option<Source>, f64)>,
    ) {
        let is_tempo = self.blocks.list[block].kind == BlockKind::Matches
            && self.module.is_time()
            && self.teams[0].clock == Clock::InPlay;
        let (factor, mut terms) = (if is_tempo { TEMPO_RATE_FACTOR } else { 1.0 }, Vec::new());
        for (name, source, centre) in columns {
            let spread =
                source.as_ref().map_or(1.0, |source| factor * spread(&self.values(source)));
            terms.push(VaryingColumn {
                term: self.blocks.add_term(block, self.module, name, spread),
                source,
                centre,
            });
        }
        self.formula.groups.push(VaryingGroup { block, grouping, terms });
    }

    pub fn add_unit_effects(&mut self, effects: Effects) -> Result<usize> {
        let group =
            GroupName::plain(if effects == Effects::Player { "player" } else { "position" });
        let block = self.blocks.open(
            self.module,
            BlockKind::Units,
            Some(&group),
            format!("(1 | effect | {group})"),
        )?;
        self.add_group(block, Grouping::of_units(effects), vec![(INTERCEPT.to_owned(), None, 0.0)]);
        Ok(block)
    }

    fn add_varying(&mut self, term: &VaryingTerm, text: String) -> Result<()> {
        let grouping = Grouping::new(&term.group, self.module, self.teams)?;
        // What is the same for all candidates cancels out of a choice.
        let cancels = self.module.is_choice() && !grouping.varies_by_candidate();
        let mut columns = Vec::new();
        columns.extend((term.has_intercept && !cancels).then(|| (INTERCEPT.to_owned(), None, 0.0)));
        for slope in &term.slopes {
            ensure!(
                !cancels || slope.0.iter().any(|variable| self.varies_by_candidate(variable)),
                fault!("in `{text}`, `{slope}` is the same for all candidates, so it cancels out of the choice"; "remove it")
            );
            for factors in self.expand(slope, &term.slopes, term.has_intercept, cancels)? {
                let name = self.formula.name(&factors);
                columns.push((
                    name,
                    Some(Source::Product { term: Some(slope.clone()), factors }),
                    0.0,
                ));
            }
        }
        ensure!(
            !columns.is_empty(),
            fault!(
                "`{text}` is the same for all candidates, so it cancels out of the choice";
                "let a covariate of the candidate vary, as in `(0 + distance | {})`, or write `(1 | {}:position)`", term.group, term.group
            )
        );
        let kind = BlockKind::Varying { id: term.id.clone(), is_correlated: term.is_correlated };
        let block = self.blocks.open(self.module, kind, Some(&term.group), text)?;
        self.add_group(block, grouping, columns);
        Ok(())
    }

    fn add_smooth(&mut self, term: &SmoothTerm) -> Result<()> {
        let by =
            term.by.as_ref().map(|by| Grouping::new(by, self.module, self.teams)).transpose()?;
        let counts =
            |variable: &Variable| !self.module.is_choice() || self.varies_by_candidate(variable);
        let counted: Vec<bool> = term.arguments.iter().map(counts).collect();
        ensure!(
            counted.contains(&true) || by.as_ref().is_some_and(Grouping::varies_by_candidate),
            fault!(
                "`{term}` is the same for all candidates, so it cancels out of the choice";
                "smooth a covariate of the candidate, such as `distance`, or add `by = position`"
            )
        );
        // Departures need a curve to depart from.
        let main = Term::Smooth(SmoothTerm { by: None, ..term.clone() });
        let is_there = |other: &FittedSmooth| main.overlaps(&Term::Smooth(other.term.clone()));
        let has_main = self.terms.iter().any(|other| other.overlaps(&main))
            || self.formula.smooths.iter().any(is_there);
        if term.by.is_some() && !has_main && counted.contains(&true) {
            self.add_smooth(&SmoothTerm { by: None, ..term.clone() })?;
        }
        let arguments: Vec<usize> =
            term.arguments.iter().map(|variable| self.coding_of(variable)).collect();
        let values: Vec<Vec<f64>> =
            arguments.iter().map(|&coding| self.coded[coding].numbers().to_vec()).collect();
        let size = term.size.unwrap_or(SMOOTH_SIZES[arguments.len() - 1]);
        let spline = Spline::fit(&values, size).with_context(|| {
            fault!(
                "`{term}` cannot bend: it needs numbers that take at least three values, and do not follow from each other";
                "use the covariate as it is"
            )
        })?;
        let block = self.blocks.open(
            self.module,
            BlockKind::Smooth(term.clone()),
            term.by.as_ref(),
            term.to_string(),
        )?;
        self.blocks.add_term(block, self.module, term.to_string(), 1.0);
        let smooth = FittedSmooth { term: term.clone(), block, arguments, spline, by };
        let one_row: Vec<Vec<f64>> = values.iter().map(|all| all[..1].to_vec()).collect();
        self.blocks.list[block].block.terms = smooth.at(&one_row, None).basis.functions;
        self.formula.smooths.push(smooth);
        for (axis, variable) in term.arguments.iter().enumerate() {
            if term.by.is_none() && counted[axis] && !self.has_line(variable) {
                let source = Source::Line { smooth: self.formula.smooths.len() - 1, axis };
                self.add_column(format!("{term}[{variable}]"), source);
            }
        }
        Ok(())
    }

    /// Whether some column is already a straight line in this variable.
    fn has_line(&self, variable: &Variable) -> bool {
        self.formula.columns.iter().any(|column| match &column.source {
            Source::Line { smooth, axis } => self.formula.smooths[*smooth].term.arguments[*axis].is_line_in(variable),
            Source::Product { term, .. } => matches!(term.as_ref().map(|own| &own.0[..]), Some([only]) if only.is_line_in(variable)),
        })
    }

    /// The intercept and each slope vary by match, uncorrelated, but for those that the user lets
    /// vary so himself. Covariates that are not flags are centred, so that the intercept is a match's
    /// usual level. `match_of` tells the rows' matches apart.
    pub fn add_match_effects(&mut self, match_of: &[u32]) -> Result<()> {
        let group = GroupName::plain("match");
        let by_match = |term: &'a Term| {
            if let Term::Varying(own) = term { (own.group == group).then_some(own) } else { None }
        };
        let users: Vec<&VaryingTerm> = self.terms.iter().filter_map(by_match).collect();
        let mut columns = Vec::new();
        if !self.module.is_choice() && !users.iter().any(|own| own.has_intercept) {
            columns.push((INTERCEPT.to_owned(), None, 0.0));
        }
        for FixedColumn { name, source, .. } in &self.formula.columns {
            if let Some(term) = source.term() {
                let width = self
                    .formula
                    .columns
                    .iter()
                    .filter(|one| one.source.term() == Some(term))
                    .count();
                let sets_levels = width > MAX_COLUMNS_BY_MATCH
                    || term.names().any(|name| name.ends_with("position"));
                if sets_levels || users.iter().any(|own| own.has_slope(term)) {
                    continue;
                }
            }
            let values = self.values(source);
            let changes =
                |row: usize| match_of[row] == match_of[row - 1] && values[row] != values[row - 1];
            if (1..self.rows.len()).any(changes) {
                let centre = if values.is_flag() || self.module.is_choice() {
                    0.0
                } else {
                    values.iter().mean()
                };
                columns.push((name.clone(), Some(source.clone()), centre));
            }
        }
        if !columns.is_empty() {
            let block = self.blocks.open(
                self.module,
                BlockKind::Matches,
                Some(&group),
                "model.match_effects".to_owned(),
            )?;
            self.add_group(block, Grouping::built_in("match"), columns);
        }
        Ok(())
    }
}
