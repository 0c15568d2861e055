use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::ops::Index;
use std::path::Path;

use posterity::ndarray::ArrayView2;
use serde_json::Value;

use crate::Result;

/// Named numbers, vectors and matrices, as Stan's JSON holds them. `data["y"]` gives all the
/// numbers of one, row by row.
pub struct Data {
    /// The same data as JSON, for the peers.
    pub json: String,
    fields: BTreeMap<String, (usize, Vec<f64>)>,
}

impl Data {
    pub(super) fn from_posteriordb(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(format!("posterior_database/data/data/{name}.json.zip"));
        let read = || -> Result<Value> {
            let mut archive = zip::ZipArchive::new(File::open(&path)?)?;
            Ok(serde_json::from_reader(BufReader::new(archive.by_name(&format!("{name}.json"))?))?)
        };
        Ok(Self::new(&read().map_err(|error| format!("{}: {error}", path.display()))?))
    }

    pub(super) fn new(json: &Value) -> Self {
        fn flatten(value: &Value) -> Vec<f64> {
            value.as_array().map_or_else(
                || value.as_f64().into_iter().collect(),
                |items| items.iter().flat_map(flatten).collect(),
            )
        }
        let field = |(name, value): (&String, &Value)| {
            (name.clone(), (value.as_array().map_or(1, Vec::len), flatten(value)))
        };
        Self {
            json: json.to_string(),
            fields: json.as_object().into_iter().flatten().map(field).collect(),
        }
    }

    /// A scalar that counts something.
    pub fn count(&self, name: &str) -> usize {
        self[name][0] as usize
    }

    /// Indices, which the file counts from 1, counted from 0.
    pub fn indices(&self, name: &str) -> Vec<usize> {
        self[name].iter().map(|&index| index as usize - 1).collect()
    }

    /// A matrix.
    pub fn matrix(&self, name: &str) -> ArrayView2<'_, f64> {
        let (rows, values) = &self.fields[name];
        ArrayView2::from_shape((*rows, values.len() / rows), values).expect("rows of one length")
    }
}

impl Index<&str> for Data {
    type Output = Vec<f64>;

    fn index(&self, name: &str) -> &Vec<f64> {
        &self.fields[name].1
    }
}
