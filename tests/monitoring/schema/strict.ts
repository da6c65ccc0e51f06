// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Grafana's types for a dashboard, with each panel's own options, which the general type leaves open.
import * as grafana from '@grafana/schema';
import * as raw from '@grafana/schema/dist/esm/raw/dashboard/x/Dashboard_types.gen';
import * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import * as states from '@grafana/schema/dist/esm/raw/composable/statetimeline/panelcfg/x/StateTimelinePanelCfg_types.gen';
import * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import * as series from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

// JSON holds an enum as its value.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

// The package has no types for the Prometheus data source, so these are the keys that we use of it.
interface Query extends grafana.DataQuery {
  expr: string;
  legendFormat?: string;
  format?: 'table';
  instant?: boolean;
  range?: boolean;
}

interface Annotation extends raw.AnnotationQuery {
  expr: string;
  step: string;
  titleFormat: string;
  textFormat: string;
  tagKeys: string;
}

interface Panel<Type, Options, Custom> extends Omit<raw.Panel, 'type' | 'options' | 'fieldConfig' | 'targets'> {
  type: Type;
  options: Options;
  targets: Query[];
  fieldConfig: Omit<raw.FieldConfigSource, 'defaults'> & {
    defaults: Omit<raw.FieldConfig, 'custom'> & { custom?: Custom };
  };
}

type AnyPanel =
  | Panel<'stat', stat.Options, never>
  | Panel<'state-timeline', states.Options, states.FieldConfig>
  | Panel<'table', table.Options, table.FieldConfig>
  | Panel<'timeseries', series.Options, series.FieldConfig>;

export type Dashboard = Json<
  Omit<raw.Dashboard, 'panels' | 'annotations'> & {
    annotations: { list: Annotation[] };
    panels: Array<AnyPanel | (Omit<raw.RowPanel, 'panels'> & { panels: AnyPanel[] })>;
  }
>;
