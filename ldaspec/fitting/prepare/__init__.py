"""What comes before the method: transforms, components, selection and the outlier screen."""
