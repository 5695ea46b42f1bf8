//! The items that real files name in more ways than with and without a dot. All names here are in
//! lower case, with an underscore for the dot.

use foldhash::HashMap;

/// Each old name, and then the present one.
pub const RENAMED: &str = "
    _atom_site_thermal_displace_type _atom_site_adp_type
    _atom_site_symmetry_multiplicity _atom_site_site_symmetry_multiplicity
    _atom_sites_cartn_tran_matrix_11 _atom_sites_cartn_transform_mat_11
    _atom_sites_cartn_tran_matrix_12 _atom_sites_cartn_transform_mat_12
    _atom_sites_cartn_tran_matrix_13 _atom_sites_cartn_transform_mat_13
    _atom_sites_cartn_tran_matrix_21 _atom_sites_cartn_transform_mat_21
    _atom_sites_cartn_tran_matrix_22 _atom_sites_cartn_transform_mat_22
    _atom_sites_cartn_tran_matrix_23 _atom_sites_cartn_transform_mat_23
    _atom_sites_cartn_tran_matrix_31 _atom_sites_cartn_transform_mat_31
    _atom_sites_cartn_tran_matrix_32 _atom_sites_cartn_transform_mat_32
    _atom_sites_cartn_tran_matrix_33 _atom_sites_cartn_transform_mat_33
    _atom_sites_cartn_tran_vector_1 _atom_sites_cartn_transform_vec_1
    _atom_sites_cartn_tran_vector_2 _atom_sites_cartn_transform_vec_2
    _atom_sites_cartn_tran_vector_3 _atom_sites_cartn_transform_vec_3
    _atom_sites_fract_tran_matrix_11 _atom_sites_fract_transform_mat_11
    _atom_sites_fract_tran_matrix_12 _atom_sites_fract_transform_mat_12
    _atom_sites_fract_tran_matrix_13 _atom_sites_fract_transform_mat_13
    _atom_sites_fract_tran_matrix_21 _atom_sites_fract_transform_mat_21
    _atom_sites_fract_tran_matrix_22 _atom_sites_fract_transform_mat_22
    _atom_sites_fract_tran_matrix_23 _atom_sites_fract_transform_mat_23
    _atom_sites_fract_tran_matrix_31 _atom_sites_fract_transform_mat_31
    _atom_sites_fract_tran_matrix_32 _atom_sites_fract_transform_mat_32
    _atom_sites_fract_tran_matrix_33 _atom_sites_fract_transform_mat_33
    _atom_sites_fract_tran_vector_1 _atom_sites_fract_transform_vec_1
    _atom_sites_fract_tran_vector_2 _atom_sites_fract_transform_vec_2
    _atom_sites_fract_tran_vector_3 _atom_sites_fract_transform_vec_3
    _audit_contact_author _audit_contact_author_name
    _cell_measurement_temp _cell_measurement_temperature
    _computing_data_collection _computing_diffrn_collection
    _computing_data_reduction _computing_diffrn_reduction
    _diffrn_ambient_temp _diffrn_ambient_temperature
    _diffrn_detector _diffrn_detector_description
    _diffrn_detector_detector _diffrn_detector_description
    _diffrn_detector_type _diffrn_detector_make
    _diffrn_radiation_detector _diffrn_detector_description
    _diffrn_radiation_detector_dtime _diffrn_detector_dtime
    _diffrn_measurement_device _diffrn_measurement_device_class
    _diffrn_measurement_device_type _diffrn_measurement_device_make
    _diffrn_radiation_wavelength _diffrn_radiation_wavelength_value
    _diffrn_radiation_wavelength_wavelength _diffrn_radiation_wavelength_value
    _diffrn_radiation_source _diffrn_source_description
    _diffrn_source _diffrn_source_description
    _diffrn_source_source _diffrn_source_description
    _diffrn_source_type _diffrn_source_make
    _diffrn_source_take-off_angle _diffrn_source_take_off_angle
    _diffrn_standards_scale_sigma _diffrn_standards_scale_su_average
    _diffrn_standards_scale_u _diffrn_standards_scale_su_average
    _diffrn_refln_intensity_u _diffrn_refln_intensity_net_su
    _diffrn_refln_intensity_sigma _diffrn_refln_intensity_net_su
    _diffrn_refln_sint_over_lambda _diffrn_refln_sin_theta_over_lambda
    _diffrn_reflns_av_sigmai_over_neti _diffrn_reflns_av_suneti_over_neti
    _diffrn_reflns_av_uneti_over_neti _diffrn_reflns_av_suneti_over_neti
    _diffrn_reflns_class_av_sgi_over_i _diffrn_reflns_class_av_sui_over_i
    _diffrn_reflns_class_av_ui_over_i _diffrn_reflns_class_av_sui_over_i
    _diffrn_reflns_point_group_measured_fraction_full _diffrn_reflns_point_measured_fraction_full
    _diffrn_reflns_point_group_measured_fraction_max _diffrn_reflns_point_measured_fraction_max
    _exptl_crystal_colour_lustre _exptl_crystal_appearance_general
    _exptl_crystal_colour_modifier _exptl_crystal_appearance_intensity
    _exptl_crystal_colour_primary _exptl_crystal_appearance_hue
    _geom_details _geom_special_details
    _geom_angle _geom_angle_value
    _geom_bond_dist _geom_bond_distance
    _geom_contact_dist _geom_contact_distance
    _geom_torsion _geom_torsion_angle
    _geom_torsion_value _geom_torsion_angle
    _geom_hbond_dist_da _geom_hbond_distance_da
    _geom_hbond_dist_dh _geom_hbond_distance_dh
    _geom_hbond_dist_ha _geom_hbond_distance_ha
    _journal_data_validation_number _journal_validation_number
    _publ_contact_author _publ_contact_author_contact_details
    _refine_details _refine_special_details
    _refine_ls_goodness_of_fit_obs _refine_ls_goodness_of_fit_gt
    _refine_ls_number_reflns_all _refine_ls_number_reflns
    _refine_ls_number_reflns_obs _refine_ls_number_reflns_gt
    _refine_ls_r_factor_obs _refine_ls_r_factor_gt
    _refine_ls_restrained_s_obs _refine_ls_restrained_s_gt
    _refine_ls_shift_over_esd_max _refine_ls_shift_over_su_max
    _refine_ls_shift_over_esd_mean _refine_ls_shift_over_su_mean
    _refine_ls_wr_factor_obs _refine_ls_wr_factor_gt
    _refln_f_sigma _refln_f_meas_su
    _refln_f_meas_sigma _refln_f_meas_su
    _refln_f_squared_sigma _refln_f_squared_meas_su
    _refln_intensity_sigma _refln_intensity_meas_su
    _refln_observed_status _refln_include_status
    _refln_sint_over_lambda _refln_sin_theta_over_lambda
    _reflns_details _reflns_special_details
    _reflns_number_all _reflns_number_total
    _reflns_number_obs _reflns_number_gt
    _reflns_number_observed _reflns_number_gt
    _reflns_observed_criterion _reflns_threshold_expression
    _reflns_shell_number_measured_obs _reflns_shell_number_measured_gt
    _reflns_shell_number_possible_all _reflns_shell_number_possible
    _reflns_shell_number_unique_obs _reflns_shell_number_unique_gt
    _reflns_shell_percent_possible_obs _reflns_shell_percent_possible_gt
    _reflns_shell_rmerge_f_obs _reflns_shell_rmerge_f_gt
    _reflns_shell_rmerge_i_obs _reflns_shell_rmerge_i_gt
    _reflns_shell_meani_over_sigi_all _reflns_shell_meani_over_sui_all
    _reflns_shell_meani_over_sigi_obs _reflns_shell_meani_over_sui_gt
    _reflns_shell_meani_over_sigi_gt _reflns_shell_meani_over_sui_gt
    _reflns_shell_meani_over_ui_all _reflns_shell_meani_over_sui_all
    _reflns_shell_meani_over_ui_gt _reflns_shell_meani_over_sui_gt
    _symmetry_equiv_pos_as_xyz _space_group_symop_operation_xyz
    _symmetry_equiv_pos_site_id _space_group_symop_id
    _symmetry_int_tables_number _space_group_it_number
    _symmetry_space_group_name_h-m _space_group_name_h-m_alt
    _symmetry_space_group_name_hall _space_group_name_hall
";

/// Items that a file may have both of, though QCrBox writes the one in place of the other.
pub const REPLACED: &str = "
    _cell_measurement_pressure _diffrn_ambient_pressure
    _cell_measurement_temperature _diffrn_ambient_temperature
    _cell_measurement_wavelength _diffrn_radiation_wavelength_value
    _diffrn_radiation_type _diffrn_radiation_wavelength_type
    _space_group_name_h-m_full _space_group_name_h-m_alt
    _symmetry_cell_setting _space_group_crystal_system
";

#[derive(Debug, Default, Clone)]
pub struct Renames(HashMap<Vec<u8>, Vec<u8>>);

impl Renames {
    pub fn parse(table: &str) -> Self {
        let pairs = table.lines().filter_map(|line| line.trim().split_once(' '));
        Renames(pairs.map(|(old, new)| (old.into(), new.into())).collect())
    }

    /// An uncertainty goes with its value.
    pub fn apply(&self, item: Vec<u8>) -> Vec<u8> {
        let of_value = || Some([self.0.get(item.strip_suffix(b"_su")?)?, &b"_su"[..]].concat());
        self.0.get(&item).cloned().or_else(of_value).unwrap_or(item)
    }
}
